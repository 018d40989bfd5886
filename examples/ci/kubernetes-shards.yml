# Runs three shards. Once the Job has ended, however it ended, apply kubernetes-merge.yml.
# The image holds your project in its working folder, with its dependencies, the agent, bubblewrap and perl.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: quality-loop
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: quality-loop-shards
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # A second try would be paid for again. A failed shard does not stop the others.
  backoffLimitPerIndex: 0
  activeDeadlineSeconds: 3600
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      containers:
        - name: shard
          image: registry.example.com/my-product:latest
          command: [sh, -ec]
          args:
            - |
              SHARD=`expr "$JOB_COMPLETION_INDEX" + 1`
              mkdir -p .quality-loop
              if [ -f "$RESULTS/history.json" ]; then cp "$RESULTS/history.json" .quality-loop; fi
              exec npx vitest run --project quality-loop --shard="$SHARD/$SHARDS" --reporter=blob --outputFile="$RESULTS/blobs/$SHARD.json"
          env:
            - name: SHARDS
              value: '3'
            - name: RESULTS
              value: /results
            - name: ANTHROPIC_API_KEY
              valueFrom:
                secretKeyRef: { name: quality-loop, key: anthropic-api-key }
          # bubblewrap makes namespaces, which a container's default profile forbids.
          securityContext:
            privileged: true
          resources:
            requests: { cpu: '2', memory: 4Gi }
          volumeMounts:
            - { name: results, mountPath: /results }
      volumes:
        - name: results
          persistentVolumeClaim: { claimName: quality-loop }
