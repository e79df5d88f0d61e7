"""Why each of SciPy's tests that fails on cusp.linalg does so, by a pattern of its name."""

DIFFERENCES = {
    r"svds_input_validation_(A|tol_1|solver)|incorrectly_sized_matrix": (
        "bad input is refused in other words, or with TypeError for ValueError"
    ),
    r"svds_input_validation_(k_1|ncv_1|v0_[13])": (
        "input that SciPy refuses is taken (k at the order, any ncv, an integer v0), "
        "or is refused in other words"
    ),
    r"test_svd_rng": "it wants two calls to differ, and every call starts from the same numbers",
    r"test_svd_maxiter|nonsymmetric_no_convergence": (
        "it wants too few iterations to fail, and they suffice, or fail with ARPACK's exception"
    ),
    r"test_svds_parameter_tol": "with tol=1 it wants an error of 1e-10, and gets one within tol",
    r"_for_k_greater": "for k near or over the order it wants the dense solver's whole spectrum",
    r"test_reentering|nonhermitian_warning|iterations_nonsymmetric": (
        "a Hermitian solver is given another matrix, and refuses it"
    ),
    r"test_maxit$|test_inplace_warning|test_lu_refcount": (
        "it tests SciPy's internals: extra rows of a history, in-place updates, reference counts"
    ),
    r"test_precond_inverse": "it allows 3 products, and an operator is surveyed with 6 first",
    r"TestGMRES::test_callback$": "GMRES shows the true residual, not the preconditioned one",
    r"test_singular_matrix": "for a singular A and a zero b it wants NaN, and gets zero",
}
