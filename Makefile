# Each target makes the environment that it needs in .venv: see tools/environment.sh.
PYTHON := .venv/bin/python
READY := .venv/ready-$(or $(ROS_DISTRO),pip)
INPUTS := setup.py requirements.txt tools/environment.sh tools/messages.sh

# Packages are installed uncompiled, which is quicker, so Python must keep the bytecode of what gets used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test install-test bench lint clean

demo: $(READY)
	@$(PYTHON) -m eea_perception.ros.demo out/demo

test: .venv/ready-test
	$(PYTHON) -m pytest --numprocesses 2 --dist worksteal

install-test: $(READY)
	bash tools/install_test.sh

bench: .venv/ready-test
	$(PYTHON) -m benchmarks

lint: .venv/ready-lint
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

clean:
	rm -rf .venv build dist install log out *.egg-info

$(READY): $(INPUTS)
	bash tools/environment.sh $@
	@touch $@

.venv/ready-test: $(READY) requirements-test.txt
	$(PYTHON) -m pip install --quiet --requirement requirements-test.txt --constraint .venv/constraints.txt
	if [ -e .venv/tf2_msgs.log ]; then bash tools/messages.sh .venv all; fi
	@touch $@

.venv/ready-lint: $(READY)
	$(PYTHON) -m pip install --quiet import-linter mypy ruff types-tqdm
	@touch $@
