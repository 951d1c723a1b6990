name: test

on:
  push:
    branches: [main]
  pull_request:

jobs:
  ros-from-pip:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.14
      - run: make lint test demo install-test
      - run: bash tools/install_test.sh oldest

  ros-from-apt:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
    container:
      image: ros:${{ matrix.distro }}
      options: --shm-size 1g
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          path: src/eea_perception
      - name: Install by the first recipe of docs/robot.md, as it is written
        run: |
          apt-get update && rosdep update --rosdistro "$ROS_DISTRO"
          source "/opt/ros/$ROS_DISTRO/setup.bash"
          awk '/^```/ { if (inside) exit; inside = 1; next } inside' src/eea_perception/docs/robot.md > recipe.sh
          source recipe.sh
      - name: Test
        run: |
          source venv/bin/activate
          source install/setup.bash
          pip install -r src/eea_perception/requirements-test.txt "numpy<2"
          python -m colcon test --event-handlers console_direct+ --return-code-on-test-failure
