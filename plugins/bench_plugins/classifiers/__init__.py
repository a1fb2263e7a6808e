"""Declares the built-in classifiers without importing them."""

from bench_core import Classifier, hookimpl


@hookimpl
def bench_classifiers() -> list[Classifier]:
    return [
        Classifier("rbf-svm", "sklearn.svm:SVC", "scikit-learn's SVC"),
        Classifier("linear-svm", "sklearn.svm:LinearSVC", "scikit-learn's LinearSVC"),
        Classifier("knn", f"{__name__}.knn:create_knn", "scikit-learn's KNeighborsClassifier, with k=10"),
        Classifier("cart", "sklearn.tree:DecisionTreeClassifier", "scikit-learn's DecisionTreeClassifier"),
    ]
