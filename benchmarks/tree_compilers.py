"""Generated C beside tl2cgen and lleaves, for a LightGBM model of 100 trees on one thread.

python benchmarks/tree_compilers.py PYTHON

lleaves needs llvmlite 0.44, which numba cannot use. So PYTHON is that of another environment, with
`lleaves llvmlite==0.44.* tl2cgen treelite==4.1.2`, and the race runs there.
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from timing import duration, heading, line, race, ratio

BATCH = """#include "ours.c"
void score(const model_row *rows, long count, double *shares) {
  for (long n = 0; n < count; n++) model_predict_proba(rows + n, shares + 2 * n);
}"""


def prepare(folder):
    from sums import X, fitted, imported

    np.save(folder / "rows.npy", X)
    fitted("LightGBM", 100).booster_.save_model(folder / "model.txt")
    imported("LightGBM", 100).save(folder / "ours.c")
    (folder / "batch.c").write_text(BATCH)
    for name, flags in (("plain", "-O2"), ("native", "-O3 -march=native")):
        command = f"gcc {flags} -shared -fPIC batch.c -o {name}.so -lm"
        subprocess.run(command.split(), cwd=folder, check=True)


def compare(folder):
    import lleaves
    import tl2cgen
    import treelite

    rows, model = np.load(folder / "rows.npy"), str(folder / "model.txt")
    shares = np.zeros((len(rows), 2))
    compiled = lleaves.Model(model)
    compiled.compile()
    tl2cgen.export_lib(treelite.frontend.load_lightgbm_model(model), "gcc", folder / "peer.so")
    predictor, matrix = tl2cgen.Predictor(folder / "peer.so", nthread=1), tl2cgen.DMatrix(rows)

    def ours(name):
        score = ctypes.CDLL(folder / f"{name}.so").score
        score.argtypes = ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p
        return lambda: score(rows.ctypes.data, len(rows), shares.ctypes.data)

    peers = lambda: predictor.predict(matrix), lambda: compiled.predict(rows, n_jobs=1)
    *times, plain, native = race(*peers, ours("plain"), ours("native"), least=5)
    assert np.allclose(shares[:, 1], compiled.predict(rows))
    heading("a row", "its time", "ours with -O2", "ours for this processor")
    for name, peer in zip(("tl2cgen", "lleaves"), times, strict=True):
        line(name, duration(peer / len(rows)), ratio(peer, plain), ratio(peer, native))


if __name__ == "__main__":
    if sys.argv[1] == "--in":
        compare(Path(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder))
            subprocess.run([sys.argv[1], __file__, "--in", folder], check=True)
