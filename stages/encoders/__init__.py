"""The two ways of running a sentence encoder: plain torch, and 8-bit integers on ONNX Runtime."""
