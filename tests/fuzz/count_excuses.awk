# Passes on what runs of fuzz_graphs print, and fails if together they excuse 1% of the outputs.
# One graph can bring a dozen, so a single run of forty says little.
{ print; fflush() }

# Each line of a run has its totals so far.
/ excused by rounding$/ {
  run = $1 $3
  compared[run] = $(NF - 6)
  excused[run] = $(NF - 3)
}

END {
  for (run in compared) {
    all += compared[run]
    excuses += excused[run]
  }
  printf "%d of %d outputs were excused\n", excuses, all
  exit excuses * 100 >= all
}
