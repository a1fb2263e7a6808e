"""Citations of the papers that the learners implement."""

from bench_core import Citation

PA = Citation(
    "crammer2006online",
    "Koby Crammer and Ofer Dekel and Joseph Keshet and Shai Shalev-Shwartz and Yoram Singer",
    "Online Passive-Aggressive Algorithms",
    "Journal of Machine Learning Research",
    2006,
    volume="7",
    pages="551-585",
)
OFID = Citation(
    "liu2022online",
    "Zhaoqing Liu and Shilin Gu and Chenping Hou",
    "Online Classification Algorithm with Feature Inheritably Increasing and Decreasing",
    "Journal of Computer Research and Development",
    2022,
    volume="59",
    pages="1668-1682",
    doi="10.7544/issn1000-1239.20220073",
)
FESL = Citation(
    "hou2017learning",
    "Bo-Jian Hou and Lijun Zhang and Zhi-Hua Zhou",
    "Learning with Feature Evolvable Streams",
    "Advances in Neural Information Processing Systems",
    2017,
    url="https://arxiv.org/abs/1706.05259",
    kind="inproceedings",
)
PUFE = Citation(
    "hou2022prediction",
    "Bo-Jian Hou and Lijun Zhang and Zhi-Hua Zhou",
    "Prediction with Unpredictable Feature Evolution",
    "IEEE Transactions on Neural Networks and Learning Systems",
    2022,
    volume="33",
    pages="5706-5715",
    url="https://arxiv.org/abs/1904.12171",
)
OLSF = Citation(
    "zhang2016online",
    "Qin Zhang and Peng Zhang and Guodong Long and Wei Ding and Chengqi Zhang and Xindong Wu",
    "Online Learning from Trapezoidal Data Streams",
    "IEEE Transactions on Knowledge and Data Engineering",
    2016,
    volume="28",
    pages="2709-2723",
)
OLVF = Citation(
    "beyazit2019online",
    "Ege Beyazit and Jeevithan Alagurajah and Xindong Wu",
    "Online Learning from Data Streams with Varying Feature Spaces",
    "Proceedings of the AAAI Conference on Artificial Intelligence",
    2019,
    doi="10.1609/aaai.v33i01.33013232",
    kind="inproceedings",
)
OCDS = Citation(
    "he2019online",
    "Yi He and Baijun Wu and Di Wu and Ege Beyazit and Sheng Chen and Xindong Wu",
    "Online Learning from Capricious Data Streams: A Generative Approach",
    "Proceedings of the International Joint Conference on Artificial Intelligence",
    2019,
    kind="inproceedings",
)
AROW = Citation(
    "crammer2013adaptive",
    "Koby Crammer and Alex Kulesza and Mark Dredze",
    "Adaptive Regularization of Weight Vectors",
    "Machine Learning",
    2013,
    volume="91",
)
