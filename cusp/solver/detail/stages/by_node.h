// Lets a stage see the unknowns node by node, where the matrix has them component by component.
#pragma once

#include <cusp/precond/detail/local_algebra.h>
#include <cusp/solver/detail/stage.h>

CUSP_NAMESPACE_BEGIN_IN(detail)

// Reads an array of `width` columns by its columns. Each element has `depth` adjacent values.
struct transposed_place {
  std::size_t height, width, depth = 1;

  CUSP_HOST_DEVICE std::size_t operator()(std::ptrdiff_t place) const {
    const std::size_t i = place / depth;
    return (i % height * width + i / height) * depth + place % depth;
  }
};

struct node_order {
  std::size_t components, nodes;

  // For each place in this order, that in the matrix's own.
  auto sources(std::size_t depth = 1) const {
    return tabulated(components * nodes * depth, transposed_place{components, nodes, depth});
  }
  auto places(std::size_t depth = 1) const {
    return tabulated(components * nodes * depth, transposed_place{nodes, components, depth});
  }

  template <class I, class V, class Space>
  csr_matrix<I, V, Space> reordered(const context_in<Space>& context,
                                    const csr_view<I, V, Space>& A) const {
    const local_algebra<I, V, Space> algebra{context};
    return algebra.product(
        algebra.product(selection<I, V, Space>(context, A.num_rows, sources()), A),
        selection<I, V, Space>(context, A.num_rows, places()));
  }
};

template <class I, class V, class Space>
class by_node_stage final : public stage<I, V, Space> {
 public:
  by_node_stage(node_order order, stage_pointer<I, V, Space> inner)
      : stage<I, V, Space>(inner->num_rows, inner->num_cols),
        order_(order),
        inner_(std::move(inner)) {}

  void apply(const context_in<Space>& context, const V* x, V* y) const override {
    by_node(context, 1, x, y, [&](const V* from, V* to) { inner_->apply(context, from, to); });
  }

  interleaved_map<V> interleaved(const context_in<Space>& context,
                                 const csr_view<I, V, Space>& system) const override {
    return [this, context, inner = inner_->interleaved(context, system)](std::size_t width,
                                                                         const V* x, V* y) {
      by_node(context, width, x, y, [&](const V* from, V* to) { inner(width, from, to); });
    };
  }

  stage_pointer<I, V, Space> adjoint(const context_in<Space>& context) const override {
    return std::make_shared<by_node_stage>(order_, inner_->adjoint(context));
  }

  bool update_values(const context_in<Space>& context, const csr_view<I, V, Space>& A) override {
    return inner_->update_values(context, view_of(order_.reordered(context, A)));
  }

  std::size_t block_size() const override { return inner_->block_size(); }
  void print(std::ostream& out) const override { inner_->print(out); }

 private:
  template <class Apply>
  void by_node(const context_in<Space>& context, std::size_t width, const V* x, V* y,
               Apply apply) const {
    const std::size_t size = this->num_rows * width;
    const auto right = scratch_copy<V>(context, gathered(range{x, size}, order_.sources(width)));
    const auto solution = make_scratch<V>(context, size);
    apply(right.data(), solution.data());
    copy_elements(context, gathered(solution, order_.places(width)), range{y, size});
  }

  node_order order_;
  stage_pointer<I, V, Space> inner_;
};

CUSP_NAMESPACE_END
