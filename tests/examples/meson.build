prints = find_program('prints.sh')
test('cusp-solve', find_program('solve.sh'), args: cusp_solve, timeout: 600)
foreach name, program : file_examples
  test(name, program, args: files('../data/tridiagonal.mtx'))
endforeach
foreach name, program : examples
  test(name, prints, args: [files(name + '.txt'), program], timeout: 120)
endforeach
if mpi.found()
  test('cusp-solve-ranks', find_program('solve_on_ranks.sh'), args: cusp_solve, timeout: 600)
  foreach name, program : ranks_examples
    test(name, prints, args: [files(name + '.txt'), on_ranks.full_path(), '3', program])
  endforeach
endif
