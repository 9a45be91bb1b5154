# The full image has a compiler, for a platform on which a dependency ships no wheel.
FROM python:3.11.13-bookworm AS build
# Such as "[semantic]".
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/evidence \
    && /opt/evidence/bin/pip install --no-cache-dir --constraint /source/requirements.lock "/source${EXTRAS}"

FROM python:3.11.13-slim-bookworm
# A new volume takes the owner of the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --create-home evidence \
    && install -d -o evidence -g evidence -m 700 \
        /var/lib/evidence /var/lib/evidence/state /var/lib/evidence/tokens /var/lib/evidence/keys
COPY --from=build /opt/evidence /opt/evidence
ENV PATH="/opt/evidence/bin:${PATH}" \
    PYTHONUNBUFFERED=1 \
    EVIDENCE_STATE_DIR=/var/lib/evidence/state
USER 10001:10001
WORKDIR /var/lib/evidence
ENTRYPOINT ["evidence"]
CMD ["--help"]
