"""Prints a benchmark's figures as a table that can be pasted into the manual."""

import os
import shutil
import subprocess


def print_table(title, heading, rows):
    slurmd = shutil.which("slurmd") or "/usr/sbin/slurmd"
    slurm = subprocess.run([slurmd, "-V"], capture_output=True, text=True).stdout.strip()
    print(f"\n{title}\n({slurm}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f})\n")
    lines = [[str(cell) for cell in line] for line in (heading, *rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(heading))]
    for label, *figures in lines:
        cells = [cell.rjust(width) for cell, width in zip(figures, widths[1:])]
        print("  ".join([label.ljust(widths[0]), *cells]), flush=True)
