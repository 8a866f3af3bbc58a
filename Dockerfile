FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 GOLDEN_DATA_DIR=/data HF_HOME=/data/models

# Workers publish releases with git.
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 golden \
    && install -d -o golden -m 700 /data

WORKDIR /src
COPY requirements.txt ./
RUN pip install -r requirements.txt
COPY . ./
RUN pip install --no-deps .

USER golden
WORKDIR /data
VOLUME /data
ENV GOLDEN_HOST=0.0.0.0
EXPOSE 8000
CMD ["goldenapp", "serve"]
