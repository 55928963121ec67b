FROM python:3.11-slim

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --no-create-home clinrank \
    && install -d -o clinrank -m 0700 /data /var/cache/clinrank

RUN --mount=type=bind,target=/src \
    pip install --no-cache-dir --constraint /src/constraints.txt /src

USER 10001
WORKDIR /data
ENV CLINRANK_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/var/cache/clinrank/numba \
    MPLCONFIGDIR=/var/cache/clinrank/matplotlib

# Compile every kernel and list the fonts now, so that no job or report waits for it.
RUN python -c "import clinrank.jobs, matplotlib.font_manager; clinrank.jobs.warm_up(everything=True)"

VOLUME /data
EXPOSE 8000
CMD ["clinrank", "serve", "--host", "0.0.0.0"]
