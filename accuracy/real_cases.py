"""Programs from Debian, as they are. Their truth is measured: see programs/slow.c."""

from accuracy.case import Case


def needs(*inputs: str) -> str:
    return "python3 {programs}/make_inputs.py " + " ".join(inputs)


CASES = [
    # Thread pools.
    Case("pigz", prepare=needs("large.txt"), command="pigz -p2 -kf large.txt",
         slows=["libz.so"], real_scales=True),
    Case("xz", prepare=needs("small.txt"), command="xz -T2 -1 --block-size=1MiB -kf small.txt",
         slows=["liblzma"], real_scales=True),
    Case("zstd", prepare=needs("large.txt"), command="zstd -q -T2 -7 -B2MiB -f large.txt",
         real_scales=True),
    Case("sort", prepare=needs("large.txt"), env={"LC_ALL": "C.UTF-8"},
         command="sort --parallel=2 -S 300M -o /dev/null large.txt", real_scales=True),
    Case("git-repack", prepare=needs("history"), slows=["libz.so"],
         command="git -C history repack -qadF --threads=2"),
    # OpenMP between serial input and output.
    Case("graphicsmagick", prepare=needs("photo.jpg"), slows=["libjpeg"],
         command="gm convert photo.jpg -blur 0x6 -resize 90% -quality 98 out.jpg"),
    # Pipelines, of threads and of processes.
    Case("ffmpeg", slows=["libswscale", "libx264"],
         command="ffmpeg -v error -f lavfi -i testsrc2=s=1280x720:d=5 "
                 "-vf scale=960:540:flags=lanczos -c:v libx264 -preset veryfast -f null -"),
    Case("shell-pipeline", prepare=needs("large.txt.xz"), slows=["liblzma", "gzip"],
         command="sh -c 'xz -dc large.txt.xz | tr a-p A-P | gzip -1 >/dev/null'"),
    # A build.
    Case("make", prepare=needs("project"), command="make -C project -j2 -s -B", slows=["cc1"],
         real_scales=True),
    # A database: a server that starts, answers a parallel query, and stops.
    Case("postgresql", prepare="sh {programs}/database.sh create", slows=["libcrypto"],
         command="sh {programs}/database.sh query"),
]
