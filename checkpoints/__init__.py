"""The shipped policies, one `<problem>.safetensors` for each problem."""
