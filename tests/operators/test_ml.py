"""ai.onnx.ml, on models that scikit-learn trained, against ONNX Runtime."""

import numpy as np
import onnx.parser
import pytest
import skl2onnx
import tenon
from skl2onnx.common import data_types
from sklearn import (
    datasets,
    ensemble,
    feature_extraction,
    impute,
    linear_model,
    neighbors,
    pipeline,
    preprocessing,
    svm,
)

from tests.helpers import assert_matches, ones, reference, run, session

pytestmark = pytest.mark.filterwarnings("ignore")

FEATURES, CLASSES = datasets.load_wine(return_X_y=True)
FEATURES = FEATURES.astype(np.float32)
FEATURES[::7, 2] = np.nan
TARGETS = {
    "three": np.array(["a", "bb", "ç"])[CLASSES],
    "two": CLASSES % 2,
    "number": FEATURES[:, 0],
}


def compare(proto, inputs):
    for got, want in zip(session(proto).run(None, inputs), reference(proto, inputs), strict=True):
        if isinstance(want, list):
            assert [list(row) for row in got] == [list(row) for row in want]
            got, want = (np.array([[*row.values()] for row in rows]) for rows in (got, want))
        if want.dtype == object:
            assert got.tolist() == want.tolist()
        else:
            assert_matches([got], [want], 1e-4)


@pytest.mark.parametrize("target", ["two", "three"])
@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.RandomForestClassifier(20, random_state=0),
        ensemble.GradientBoostingClassifier(n_estimators=20, random_state=0),
        linear_model.LogisticRegression(),
        svm.SVC(),
        svm.SVC(kernel="poly", probability=True, random_state=0),
        neighbors.KNeighborsClassifier(),
    ],
    ids=str,
)
def test_a_classifier(estimator, target):
    check_pipeline(estimator, target)


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.ExtraTreesRegressor(10, random_state=0),
        ensemble.GradientBoostingRegressor(random_state=0),
        linear_model.Ridge(),
        svm.SVR(kernel="sigmoid"),
        svm.OneClassSVM(),
        preprocessing.Normalizer("l1"),
        preprocessing.Binarizer(),
    ],
    ids=str,
)
def test_a_regressor_or_transformer(estimator):
    check_pipeline(estimator, "number")


def check_pipeline(estimator, target):
    steps = pipeline.make_pipeline(
        impute.SimpleImputer(), preprocessing.StandardScaler(), estimator
    )
    steps.fit(FEATURES[::2], TARGETS[target][::2])
    compare(skl2onnx.to_onnx(steps, FEATURES[:1], target_opset=18), {"X": FEATURES})


def test_categories_as_text():
    texts = np.array([["red", "x"], ["green", "y"], ["red", "z"]], object)
    encoder = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(
        texts[:2]
    )
    proto = skl2onnx.to_onnx(
        encoder, initial_types=[("X", data_types.StringTensorType([None, 2]))], target_opset=18
    )
    np.testing.assert_array_equal(
        session(proto).run(None, {"X": texts})[0], encoder.transform(texts)
    )


def test_a_dict_as_input():
    vectorizer = feature_extraction.DictVectorizer(sparse=False).fit([{"a": 1, "b": 2, "c": 3}])
    kind = data_types.DictionaryType(
        data_types.StringTensorType([1]), data_types.FloatTensorType([])
    )
    proto = skl2onnx.to_onnx(vectorizer, initial_types=[("X", kind)], target_opset=18)
    assert session(proto).run(None, {"X": {"c": 0.5, "other": 1, "a": 2}})[0].tolist() == [
        [2, 0, 0.5]
    ]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('cast_to="TO_INT64"', [[7, 1]]),
        ('map_form="SPARSE", max_map=4', [[7, 0, 1.5, 0]]),
        ('cast_to="TO_STRING"', [["7", "1.5"]]),
    ],
)
def test_cast_map(attributes, expected):
    proto = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["ai.onnx.ml": 1]>
        g (map(int64, float) x) => (y) {{ y = ai.onnx.ml.CastMap<{attributes}>(x) }}""")
    assert session(proto).run(None, {"x": {2: 1.5, 0: 7}})[0].tolist() == expected


def test_category_mapper_and_feature_vectorizer():
    mapper = 'ai.onnx.ml.CategoryMapper<cats_int64s=[5, 6], cats_strings=["a", "b"]>'
    body = f"""t = {mapper}(x) n = {mapper}(t)
               y = ai.onnx.ml.FeatureVectorizer<inputdimensions=[4, 1]>(n, x)"""
    t, y = run(body, {"x": [[6, 1, 5]]}, "t y")
    assert (t.tolist(), y.tolist()) == ([["b", "_Unused", "a"]], [[6, -1, 5, 0, 6]])


def test_a_tree_with_a_cycle_is_refused():
    body = """y = ai.onnx.ml.TreeEnsembleRegressor<n_targets=1, nodes_treeids=[0, 0],
        nodes_nodeids=[0, 1], nodes_featureids=[0, 0], nodes_values=[0.0, 0.0],
        nodes_modes=["BRANCH_LEQ", "LEAF"], nodes_truenodeids=[1, 0],
        nodes_falsenodeids=[0, 0]>(x)"""
    with pytest.raises(tenon.InvalidArgumentError, match="a tree has a cycle"):
        run(body, {"x": ones(1, 1)})
