# Checks that each C++ sample of the pages stands in an example, which the tests compile and run.
# usage: awk -f samples.awk EXAMPLE... PAGE...
{ line = $0; gsub(/[ \t]/, "", line) }
FILENAME !~ /\.md$/ { if (line !~ /^\/\/!/) examples = examples line; next }
/^```(c|cpp|fortran)$/ { sample = ""; in_sample = FNR; next }
/^```/ && in_sample {
  if (!index(examples, sample)) { print FILENAME ":" in_sample ": no example has this sample"; failed = 1 }
  in_sample = 0
}
in_sample { sample = sample line }
END { exit failed }
