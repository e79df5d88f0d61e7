# Adds up the test cases in Meson's testlog.json, which has one line for each test program.
# A program that prints no count of its own is one case.
{
  went_wrong = $0 !~ /"result": "(OK|SKIP)"/
  if (match($0, /[0-9]+ passed \| +[0-9]+ failed \| +[0-9]+ skipped/)) {
    split(substr($0, RSTART, RLENGTH), count, /[^0-9]+/)
    passed += count[1]
    failed += went_wrong && count[2] == 0 ? 1 : count[2]
    skipped += count[3]
  } else if (went_wrong) {
    failed++
  } else if ($0 ~ /"result": "SKIP"/) {
    skipped++
  } else {
    passed++
  }
}
END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped }
