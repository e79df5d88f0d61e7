// The plug-in's own options, and the device that a rank takes.
#pragma once

#include <cusp/compiled/petsc/detail/operands.h>

#include <array>

namespace cusp::petsc {

struct settings {
  std::string options;
  PetscInt device = 0;  // Its place in device_names.

  static constexpr std::array<const char*, 3> device_names{"auto", "cpu", "gpu"};

  // PETSc's macros need this name for the argument, whose type differs between its releases.
  template <class Items>
  PetscErrorCode read(Items PetscOptionsObject) {
    std::array<char, 4096> text{};
    PetscBool is_set = PETSC_FALSE;
    PetscOptionsHeadBegin(PetscOptionsObject, "cusp options");
    PetscCall(PetscOptionsString("-cusp_options", "Such as \"method=gmres,amg.sweeps=2\"", nullptr,
                                 options.c_str(), text.data(), text.size(), &is_set));
    if (is_set == PETSC_TRUE) options = text.data();
    PetscCall(PetscOptionsEList("-cusp_device", "Where the work is done", nullptr,
                                device_names.data(), device_names.size(), device_names.at(device),
                                &device, nullptr));
    PetscOptionsHeadEnd();
    return ok;
  }

  // The ranks of a machine take its GPUs in turn. Solvers on sub-communicators do so too.
  PetscErrorCode choose_device() const {
    int gpus = 0, rank = 0;
    int chosen = std::array{CUSP_AUTOMATIC, CUSP_CPU, CUSP_GPU}.at(device);
    PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
    if (chosen != CUSP_CPU && cusp_count_gpus(&gpus) == CUSP_OK && gpus > 1 &&
        std::string(cusp_why_gpu_is_unused()).empty())
      chosen = rank % gpus;
    return checked(PETSC_COMM_SELF, cusp_set_device(chosen));
  }
};

inline PetscErrorCode show(PetscViewer viewer, const std::string& text) {
  PetscBool is_text = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompare(as_object(viewer), PETSCVIEWERASCII, &is_text));
  for (std::size_t first = 0; is_text == PETSC_TRUE && first < text.size();) {
    const std::string line = text.substr(first, text.find('\n', first) - first);
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %s\n", line.c_str()));
    first += line.size() + 1;
  }
  return ok;
}

}  // namespace cusp::petsc
