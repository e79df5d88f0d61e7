#!/usr/bin/env bash
# on_ranks.sh COUNT COMMAND...: runs so many ranks on this machine alone, however few its cores.
export OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_pml=ob1 OMPI_MCA_btl='^tcp,openib,ofi,uct' OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_btl_vader_single_copy_mechanism=none # Containers forbid it.
export OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0
export ASAN_OPTIONS=detect_leaks=0:handle_sigill=1 # Open MPI keeps memory until the end.
exec mpirun -n "$@"
