"""Compares Tenon with ONNX Runtime and OpenVINO on real models. Run it with ./dev bench."""
