// Streams for the tests, and a check that the default one is left alone.
#pragma once

#include <doctest/doctest.h>

#include <cuda_runtime_api.h>

class own_stream {
 public:
  own_stream() : own_stream(cudaStreamNonBlocking) {}
  explicit own_stream(unsigned flags) {
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    REQUIRE(cudaStreamCreateWithFlags(&stream_, flags) == cudaSuccess);
  }
  own_stream(const own_stream&) = delete;
  ~own_stream() {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }
  operator cudaStream_t() const { return stream_; }

 private:
  cudaStream_t stream_ = nullptr;
};

// While a blocking stream is being captured, any use of the default stream spoils the capture.
template <class Work>
bool avoids_default_stream(Work work) {
  const own_stream tripwire(cudaStreamDefault);
  REQUIRE(cudaStreamBeginCapture(tripwire, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  work();
  cudaGraph_t graph = nullptr;
  const bool is_intact = cudaStreamEndCapture(tripwire, &graph) == cudaSuccess;
  if (is_intact) cudaGraphDestroy(graph);
  cudaGetLastError();
  return is_intact && cudaDeviceSynchronize() == cudaSuccess;
}
