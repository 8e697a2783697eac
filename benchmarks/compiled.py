"""Generated C, Java and JavaScript beside m2cgen's, for a LightGBM model of 100 trees.

python benchmarks/compiled.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import m2cgen
from sums import NAMES, X, fitted, imported
from timing import duration, heading, line, ratio

ROWS, WIDTH = 20_000, len(NAMES)
# Each program takes turns with both models, and prints the best seconds per row of each.
C = """#include <stdio.h>
#include <time.h>
#include "ours.c"
#include "theirs.c"
static double x[ROWS][WIDTH]; static model_row rows[ROWS];
int main(void) {
  double best[2] = {9, 9}, shares[2], total = 0;
  for (int n = 0; n < ROWS; n++) {
    for (int k = 0; k < WIDTH; k++) if (scanf("%lf", x[n] + k) != 1) return 1;
    memcpy(rows + n, x[n], sizeof x[n]);
  }
  for (int turn = 0; turn < 20; turn++) {
    clock_t start = clock();
    for (int n = 0; n < ROWS; n++) {
      if (turn % 2) model_predict_proba(rows + n, shares); else score(x[n], shares);
      total += shares[1];
    }
    best[turn % 2] = fmin(best[turn % 2], (double)(clock() - start) / CLOCKS_PER_SEC / ROWS);
  }
  printf("%g %g %g", best[0], best[1], total);
}"""
JAVA = """public class Race { public static void main(String[] a) throws Exception {
  String[] words = new String(System.in.readAllBytes()).trim().split(" ");
  double[][] x = new double[ROWS][WIDTH]; Ours.Row[] rows = new Ours.Row[ROWS];
  for (int n = 0; n < ROWS; n++) {
    rows[n] = new Ours.Row();
    for (int k = 0; k < WIDTH; k++) {
      x[n][k] = Double.parseDouble(words[n * WIDTH + k]);
      Ours.Row.class.getField("x_x" + k).set(rows[n], x[n][k]);
    }
  }
  double[] best = {9, 9}; double total = 0;
  for (int turn = 0; turn < 20; turn++) {
    long start = System.nanoTime();
    for (int n = 0; n < ROWS; n++)
      total += (turn % 2 == 1 ? Ours.predictProba(rows[n]) : Model.score(x[n]))[1];
    best[turn % 2] = Math.min(best[turn % 2], (System.nanoTime() - start) / 1e9 / ROWS);
  }
  System.out.print(best[0] + " " + best[1] + " " + total);
}}"""
JAVASCRIPT = """import { readFileSync } from "node:fs";
import { predict_proba } from "./ours.mjs";
import { score } from "./theirs.mjs";
const cells = readFileSync(0, "utf8").split(" ").map(Number), best = [9, 9];
const x = Array.from({ length: ROWS }, (_, n) => cells.slice(n * WIDTH, (n + 1) * WIDTH));
const rows = x.map((row) => JSON.parse(`{${row.map((value, k) => `"x${k}":${value}`)}}`));
let total = 0;
for (let turn = 0; turn < 20; turn++) {
  const start = performance.now();
  for (let n = 0; n < ROWS; n++) total += (turn % 2 ? predict_proba(rows[n]) : score(x[n]))[1];
  best[turn % 2] = Math.min(best[turn % 2], (performance.now() - start) / 1000 / ROWS);
}
console.log(...best, total);"""


def race(language, files, *commands):
    cells = " ".join(map(str, X[-ROWS:].ravel().tolist()))
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(
                text.replace("ROWS", str(ROWS)).replace("WIDTH", str(WIDTH))
            )
        for command in commands:
            printed = subprocess.check_output(command.split(), input=cells.encode(), cwd=folder)
    theirs, ours, _ = map(float, printed.split())
    line(language, duration(theirs), duration(ours), ratio(theirs, ours))


if __name__ == "__main__":
    sys.setrecursionlimit(100_000)
    peer, model = fitted("LightGBM", 100), imported("LightGBM", 100)
    heading("a row's probabilities", "m2cgen", "tree2rules", "as fast")
    files = {"race.c": C, "ours.c": model.to_c(), "theirs.c": m2cgen.export_to_c(peer)}
    race("C", files, "gcc -O2 race.c -lm", "./a.out")
    files = {"Race.java": JAVA, "Ours.java": model.to_java("Ours")}
    race(
        "Java", files | {"Model.java": m2cgen.export_to_java(peer)}, "javac Race.java", "java Race"
    )
    files = {"race.mjs": JAVASCRIPT, "ours.mjs": model.to_javascript()}
    files["theirs.mjs"] = m2cgen.export_to_javascript(peer) + "\nexport { score };"
    race("JavaScript", files, "node race.mjs")
