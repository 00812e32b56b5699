"""Random ONNX models that hold matches and near misses of the shipped rules, and the judge of what becomes of them."""
