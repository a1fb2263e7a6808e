"""One small table in every format."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import savemat

from unit.data.format_helpers import make_mat_v7_3, make_rdata, make_rds, save_to_bytes, serialize_r, serialize_r_frame

EXPECTED_VALUES = [[4.5, 2.5, 0], [1.25, 0, 1], [3.5, 3, 0], [0.75, 8, 1]]
_FRAME = pd.DataFrame(EXPECTED_VALUES, columns=["flow", "depth", "class"])
_X, _Y = np.array(EXPECTED_VALUES)[:, :2], _FRAME["class"].to_numpy()
_ROWS = _FRAME.to_csv(index=False, header=False)
_HEADER = "% sensors\n@relation r\n@attribute flow real [0, 9]\n@attribute 'depth' numeric\n@attribute class {0,1}\n"
_R_FRAME = serialize_r_frame([(name, serialize_r(values.tolist())) for name, values in _FRAME.items()])

SAMPLES = {
    "table.csv": _FRAME.to_csv(index=False).encode(),
    "dense.arff": f"{_HEADER}@data\n{_ROWS}".encode(),
    "sparse.arff": f"{_HEADER}@data\n{{0 4.5,1 2.5}}\n{{0 1.25,2 1}} {{2}}\n3.5,3,0\n{{0 .75,1 8,2 '1'}}\n".encode(),
    "keel.dat": f"{_HEADER}@inputs flow, depth\n@outputs class\n@data\n{_ROWS}".encode(),
    "table.svm": b"0 1:4.5 2:2.5\n1 qid:1 1:1.25 # comment\n0 1:3.5 2:3\n1 2:8 1:0.75\n",
    "table.xlsx": save_to_bytes(lambda file: _FRAME.to_excel(file, index=False)),
    "v5.mat": save_to_bytes(lambda file: savemat(file, {"X": sparse.csc_array(_X), "Y": _Y}, do_compression=True)),
    "v6.mat": save_to_bytes(lambda file: savemat(file, {"set": {"X": _X, "Y": _Y.astype(object)}})),
    "v7.3.mat": make_mat_v7_3({"X": _X, "Y": _Y}),
    "table.npz": save_to_bytes(lambda file: np.savez(file, X=_X, y=_Y)),
    "table.RData": make_rdata(sensors=_R_FRAME),
    "table.rds": make_rds(_R_FRAME),
    "table.parquet": _FRAME.to_parquet(),
}
