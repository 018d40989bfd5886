# Merges what kubernetes-shards.yml left on the volume, and leaves the reports and the history there.
apiVersion: batch/v1
kind: Job
metadata:
  name: quality-loop-merge
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: merge
          image: registry.example.com/my-product:latest
          command: [sh, -ec]
          # The blobs are moved first, so that the next merge cannot take one for a shard that is missing.
          args:
            - |
              mv "$RESULTS/blobs" blobs
              mkdir -p .quality-loop
              if [ -f "$RESULTS/history.json" ]; then cp "$RESULTS/history.json" .quality-loop; fi
              trap 'cp -R .quality-loop/. "$RESULTS"' EXIT
              npx vitest run --merge-reports=blobs
          env:
            - name: RESULTS
              value: /results
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: quality-loop }
