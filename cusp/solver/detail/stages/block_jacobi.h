// Block Jacobi, with blocks as large as the nodes that the rows show.
#pragma once

#include <cusp/precond/amg/detail/statistics.h>
#include <cusp/precond/block_jacobi.h>
#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

template <class I, class V, class Space>
class block_jacobi_stage final : public held_stage<I, precond::block_jacobi<V, Space>> {
 public:
  block_jacobi_stage(const stage_input<I, V, Space>& in, std::size_t size)
      : block_jacobi_stage::held_stage({in.exec, in.A, size}), size_(size) {}

  std::size_t block_size() const override { return size_; }

 private:
  std::size_t size_;
};

CUSP_NAMESPACE_END

struct cusp::detail::block_jacobi_factory {
  template <class I, class V, class Space>
  static stage_pointer<I, V, Space> make(const stage_input<I, V, Space>& in) {
    const std::size_t size = in.options.block_size != 0
                                 ? in.options.block_size
                                 : sample_statistics(in.exec.context, rows_of(in.A)).block_size();
    return std::make_shared<block_jacobi_stage<I, V, Space>>(in, size);
  }
};
