server:
  model_name: acme/M
data:
  type: random
  input_distribution: {min: 1000, max: 1000, mean: 1000}
  output_distribution: {min: 200, max: 200, mean: 200}
load:
  type: constant
  stages:
    - {rate: 2, duration: 50}
    - {rate: 4, duration: 50}
