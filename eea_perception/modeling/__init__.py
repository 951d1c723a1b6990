"""The Modeler: acquire, track, notice loss and keep ids."""
