"""Many model files to thumbnails or datasets, on local processes or any executor.

inputs    finds the models and names their results
store     the output folder: what is finished, what is outdated, and how files arrive whole
run       hands a job for each model to an executor, and collects what became of it
crew      on the executor: passes a job to a process of its own, which may die of it
worker    that process
layouts   what is written for a model; with `views`, `nerf` and `bop`
"""
