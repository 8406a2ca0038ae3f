FROM python:3.13-slim AS build
WORKDIR /src
COPY . .
# An environment without pip of its own keeps the copied layer small.
RUN python -m venv --without-pip /opt/kube-headroom \
    && pip --python /opt/kube-headroom/bin/python install --no-cache-dir --constraint requirements.lock .

FROM python:3.13-slim
COPY --from=build /opt/kube-headroom /opt/kube-headroom
ENV PATH=/opt/kube-headroom/bin:$PATH PYTHONUNBUFFERED=1
# Numeric, so that the kubelet can verify runAsNonRoot. Any other ID works too.
USER 65532:65532
EXPOSE 9877
ENTRYPOINT ["kube-headroom"]
CMD ["serve", "--listen=:9877"]
