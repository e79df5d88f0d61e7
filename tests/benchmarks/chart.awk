# Draws the speed-ups in a benchmark's JSON output as SVG: a dot for each case and a bar for the mean.
# usage: awk -f chart.awk figures.json >chart.svg
BEGIN {
  FS = "\""
  count = split("SpMV, CSR, double|SpMV, CSR, real matrices, 100 calls at a time|SpMV, optimized|" \
    "SpMV, optimized, real matrices repeated|SpMV, BSR on the pattern of varcoef27|" \
    "SpGEMM, into a fresh result|SpMM, 4 columns, row-major|" \
    "SpMM, 16 columns, row-major|SpMM, 64 columns, row-major|CG iteration|" \
    "CG iteration, small systems|BiCGStab iteration|GMRES(30) iteration|ILU(0), set-up|" \
    "ILU(0), one application", titles, "|")
  baseline = "cuSPARSE and cuBLAS"
  last_tick = 8
}

function x(ratio) { return 275 + 380 * log(2 * ratio) / log(2 * last_tick) }
function number(text) { return substr(text, 3) + 0 }

$2 == "table" { ratios[$4, ++cases[$4]] = number($15) / number($17) }

END {
  if (cases["Direct solver, all"]) {
    count = split("Direct solver, all|Direct solver, refactor|Direct solver, solve|" \
      "Direct solver, 32 solves", titles, "|")
    split("Analysis, factorisation and solve|Refactorisation and solve|One more solve|" \
      "32 right-hand sides at once", labels, "|")
    baseline = "cuDSS"
    last_tick = 32
  }
  height = 24 * count + 60
  printf "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 %d' font-family='sans-serif' font-size='12'>\n", height
  printf "<rect width='760' height='%d' fill='white'/>\n", height
  for (tick = 0.5; tick <= last_tick; tick *= 2) {
    printf "<path d='M%.1f 8V%d' stroke='%s'/>\n", x(tick), height - 44, tick == 1 ? "black" : "#ddd"
    printf "<text x='%.1f' y='%d' text-anchor='middle'>%g</text>\n", x(tick), height - 28, tick
  }
  printf "<text x='%.1f' y='%d' text-anchor='middle'>speed-up over %s</text>\n", 465, height - 8, baseline
  for (t = 1; t <= count; ++t) {
    title = titles[t]
    if (!cases[title]) continue
    logs = 0
    for (c = 1; c <= cases[title]; ++c) logs += log(ratios[title, c])
    mean = exp(logs / cases[title])
    printf "<text x='8' y='%d'>%s</text>\n", 24 * t, t in labels ? labels[t] : title
    printf "<path d='M%.1f %dH%.1f' stroke='%s' stroke-width='14'/>\n", x(1), 24 * t - 4, x(mean), mean < 1 ? "#efb3ba" : "#a9cbe8"
    for (c = 1; c <= cases[title]; ++c) printf "<circle cx='%.1f' cy='%d' r='2.5' fill='#1f4e79'/>\n", x(ratios[title, c]), 24 * t - 4
    printf "<text x='752' y='%d' text-anchor='end'>%.2f</text>\n", 24 * t, mean
  }
  print "</svg>"
}
