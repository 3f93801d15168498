"""What the picture and text models share: their downloads, their ONNX graphs and where they run."""
