openapi: 3.1.0
info:
  title: Weft
  version: "1"
  description: >-
    The HTTP API of any ResourceManager. Bodies may be JSON or YAML, of up to 1 MiB, except for uploads.
    Later versions may add fields to replies. An administrator, and a member of the app's group, counts as an app's owner.
security: [{ token: [] }]

paths:
  /health:
    get:
      operationId: health
      summary: Answers for as long as the process serves.
      security: []
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: object, properties: { status: { type: string } } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /ready:
    get:
      operationId: ready
      summary: Answers 503 unless this ResourceManager is active or knows which one is.
      security: []
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: object, properties: { status: { type: string } } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus.
      responses:
        "200": { description: Done., content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/openapi.yaml:
    get:
      operationId: describe
      summary: This description.
      responses:
        "200": { description: Done., content: { application/yaml: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/ping:
    get:
      operationId: ping
      summary: This ResourceManager, and whom the token stands for.
      responses:
        "200":
          {
            description: Done.,
            content:
              {
                application/json:
                  {
                    schema:
                      {
                        type: object,
                        properties: { id: { type: string }, user: { type: string }, role: { type: string } },
                      },
                  },
              },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/tokens:
    get:
      operationId: listTokens
      summary: The tokens that were made or used, and have not expired. A user gets only their own.
      parameters:
        - { name: user, in: query, schema: { type: string }, description: "Only this user's." }
      responses:
        "200":
          {
            description: Done.,
            content:
              { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/KnownToken" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: createToken
      summary: Creates a token. For administrators.
      requestBody:
        {
          content:
            {
              application/json:
                {
                  schema:
                    {
                      type: object,
                      required: [user],
                      properties:
                        {
                          user: { type: string },
                          groups: { type: array, items: { type: string } },
                          role: { type: string },
                          expires: { type: string, description: "As in 30d. Without it, never." },
                        },
                    },
                },
            },
        }
      responses:
        "200": { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/tokens/revoke:
    post:
      operationId: revoke
      summary: Ends a token, given whole or by its id, or all that a user has had so far. For administrators.
      requestBody:
        {
          content:
            {
              application/json:
                { schema: { type: object, properties: { token: { type: string }, user: { type: string } } } },
            },
        }
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/secrets:
    get:
      operationId: listSecrets
      summary: The stored secrets of the caller and their groups, without the values. An administrator gets all.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Secret" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/secrets/{name}:
    parameters:
      - { name: name, in: path, required: true, schema: { type: string } }
      - { name: group, in: query, schema: { type: string }, description: "The group's secret, and not the caller's." }
      - { name: user, in: query, schema: { type: string }, description: "Another user's. For administrators." }
    put:
      operationId: setSecret
      summary: Stores the body, up to 32 KiB of text, as a secret. A single line loses its newline.
      requestBody: { content: { text/plain: {} } }
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Secret" } } } }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteSecret
      summary: Deletes a secret that no live app uses.
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Secret" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/audit:
    get:
      operationId: audit
      summary: The changes and refusals that this ResourceManager has answered, the newest first. For administrators.
      parameters:
        - { name: user, in: query, schema: { type: string } }
        - { name: limit, in: query, schema: { type: integer }, description: "100, or up to 10,000." }
      responses:
        "200":
          {
            description: Done.,
            content:
              { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/AuditLine" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/yarn/env:
    post:
      operationId: yarnEnv
      summary: Hadoop's configuration and the caller's credentials, as files by name and in Base64. It needs the YARN add-on.
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/usage:
    get:
      operationId: usage
      summary: What users have held, by queue. Only administrators get the others'.
      parameters:
        - {
            name: since,
            in: query,
            schema: { type: string },
            description: "As in 30d, to the start of that day in UTC.",
          }
      responses:
        "200":
          {
            description: Done.,
            content:
              { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/UserUsage" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/storage:
    get:
      operationId: storage
      summary: What users hold on the disk, and their quotas. Only administrators get the others'.
      responses:
        "200":
          {
            description: Done.,
            content:
              { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/UserStorage" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/prometheus/targets:
    get:
      operationId: listScrapeTargets
      summary: The live instances with a port named metrics, of the caller's apps, for Prometheus's HTTP service discovery.
      responses:
        "200":
          description: Done.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  properties:
                    targets: { type: array, items: { type: string, description: "HOST:PORT" } }
                    labels: { type: object, additionalProperties: { type: string } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules:
    get:
      operationId: listSchedules
      summary: The schedules of the caller and of the caller's groups. Administrators get all.
      responses:
        "200":
          {
            description: Done.,
            content:
              { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Schedule" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules/{schedule}:
    parameters: [{ $ref: "#/components/parameters/schedule" }, { $ref: "#/components/parameters/scheduleOwner" }]
    get:
      operationId: showSchedule
      summary: One schedule.
      responses:
        "200": { $ref: "#/components/responses/Schedule" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteSchedule
      summary: Deletes a schedule. A live run goes on.
      responses:
        "200": { $ref: "#/components/responses/Schedule" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules/{schedule}/spec:
    parameters: [{ $ref: "#/components/parameters/schedule" }, { $ref: "#/components/parameters/scheduleOwner" }]
    get:
      operationId: showScheduleSpec
      summary: The spec that it runs, with its secrets hidden.
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules/{schedule}/run:
    parameters: [{ $ref: "#/components/parameters/schedule" }, { $ref: "#/components/parameters/scheduleOwner" }]
    post:
      operationId: runSchedule
      summary: Starts a run now.
      parameters: [{ $ref: "#/components/parameters/idempotencyKey" }]
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules/{schedule}/pause:
    parameters: [{ $ref: "#/components/parameters/schedule" }, { $ref: "#/components/parameters/scheduleOwner" }]
    post:
      operationId: pauseSchedule
      summary: Starts no more runs until it is resumed.
      responses:
        "200": { $ref: "#/components/responses/Schedule" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/schedules/{schedule}/resume:
    parameters: [{ $ref: "#/components/parameters/schedule" }, { $ref: "#/components/parameters/scheduleOwner" }]
    post:
      operationId: resumeSchedule
      summary: Starts runs again, and leaves out the times that have passed.
      responses:
        "200": { $ref: "#/components/responses/Schedule" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/volumes:
    get:
      operationId: listVolumes
      summary: The volumes of the caller and of the caller's groups. Administrators get all.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Volume" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/volumes/{volume}:
    parameters: [{ name: volume, in: path, required: true, schema: { type: string }, description: "A name or an id." }]
    delete:
      operationId: deleteVolume
      summary: Deletes a volume with its data. Only a request by id is safe to repeat.
      parameters:
        - { name: force, in: query, schema: { type: boolean }, description: "Let its instance start on an empty one." }
      responses:
        "200":
          {
            description: The volume as it was.,
            content: { application/json: { schema: { $ref: "#/components/schemas/Volume" } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/links:
    post:
      operationId: createLink
      summary: A link that signs a browser in with this token, once, within 15 minutes.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: object, properties: { url: { type: string } } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/cluster:
    get:
      operationId: showCluster
      summary: The ResourceManagers, and whether a takeover is possible.
      responses:
        "200": { $ref: "#/components/responses/Cluster" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/cluster/failover:
    post:
      operationId: failOver
      summary: Makes a standby active. For administrators.
      parameters:
        - { name: to, in: query, schema: { type: string }, description: "Which one." }
        - { name: epoch, in: query, schema: { type: integer }, description: "Do nothing once this epoch is over." }
      responses:
        "200": { $ref: "#/components/responses/Cluster" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/cluster/members/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    delete:
      operationId: removeMember
      summary: Removes a ResourceManager or witness. The active one hands over and answers 503. For administrators.
      parameters:
        - { name: force, in: query, schema: { type: boolean }, description: "Go on although uploads may be lost." }
      responses:
        "200": { $ref: "#/components/responses/Cluster" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/cluster/backup:
    get:
      operationId: backUp
      summary: A backup. For administrators.
      responses:
        "200": { description: Done., content: { application/zip: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/events:
    get:
      operationId: listEvents
      summary: Who did what and when, the newest first.
      parameters:
        - { name: app, in: query, schema: { type: string }, description: "Only those of this app, by its id or name." }
        - { name: before, in: query, schema: { type: integer }, description: "Only those with a lower number." }
        - { name: limit, in: query, schema: { type: integer }, description: "100, or up to 10,000." }
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Event" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/queues:
    get:
      operationId: listQueues
      summary: The queues.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Queue" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: applyQueues
      summary: Applies a queue file. For administrators.
      requestBody:
        {
          content:
            {
              application/json:
                {
                  schema:
                    {
                      type: object,
                      required: [file, text],
                      properties:
                        {
                          file: { type: string },
                          text: { type: string },
                          siteFile: { type: string },
                          site: { type: string },
                        },
                    },
                },
            },
        }
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/QueueFile" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/queues/file:
    get:
      operationId: getQueueFile
      summary: The queue file in force, as a body for applyQueues. For administrators.
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/QueueText" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: The nodes.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Node" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes/{node}:
    parameters: [{ $ref: "#/components/parameters/node" }]
    delete:
      operationId: forgetNode
      summary: Forgets a node that is lost or stopped, and answers with the node as it was. For administrators.
      responses:
        "200": { $ref: "#/components/responses/Node" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes/{node}/drain:
    parameters: [{ $ref: "#/components/parameters/node" }]
    post:
      operationId: drain
      summary: Moves work off a node. For administrators.
      parameters:
        - {
            name: deadline,
            in: query,
            schema: { type: string },
            description: "When what is left is stopped, as in 5m.",
          }
      responses:
        "200": { $ref: "#/components/responses/Node" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/nodes/{node}/resume:
    parameters: [{ $ref: "#/components/parameters/node" }]
    post:
      operationId: resume
      summary: Ends a drain. For administrators.
      responses:
        "200": { $ref: "#/components/responses/Node" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/uploads/{sha256}:
    parameters: [{ $ref: "#/components/parameters/sha256" }]
    get:
      operationId: findUpload
      summary: Answers 404 unless the caller has uploaded it. Never gives its content.
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
    put:
      operationId: upload
      summary: Stores an upload, which needs a Content-Length.
      requestBody: { content: { application/octet-stream: {} } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps:
    get:
      operationId: listApps
      summary: Live and finished apps, without their containers.
      parameters:
        - { name: user, in: query, schema: { type: string } }
        - { name: name, in: query, schema: { type: string } }
        - { name: state, in: query, schema: { type: string }, description: "One or more, as in failed,killed." }
        - { name: since, in: query, schema: { type: string }, description: "Submitted in this time, such as 7d." }
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/App" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
    post:
      operationId: submit
      summary: Submits a spec. It updates the services of that name, and with `schedule` it makes or replaces a schedule.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
        - { name: reader, in: query, schema: { type: boolean }, description: "A reader is about to attach." }
        - {
            name: file,
            in: query,
            schema: { type: array, items: { type: string } },
            description: "SHA256:NAME of an upload that the spec names by a path ending in NAME.",
          }
      requestBody: { content: { application/json: { schema: { type: object } } } }
      responses:
        "201":
          description: The app, or for a spec with `schedule` the schedule.
          content:
            application/json:
              schema:
                oneOf: [{ $ref: "#/components/schemas/Change" }, { $ref: "#/components/schemas/ScheduleChange" }]
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/dry-run:
    post:
      operationId: dryRun
      summary: Runs the checks of a submit and says what it would do, but changes nothing. Files need not be uploaded.
      parameters:
        - { name: file, in: query, schema: { type: array, items: { type: string } }, description: "As for a submit." }
        - { name: uploadBytes, in: query, schema: { type: integer }, description: "Check that this much would fit." }
        - { name: largestUploadBytes, in: query, schema: { type: integer }, description: "Check one file's size." }
      requestBody: { content: { application/json: { schema: { type: object } } } }
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/DryRun" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: showApp
      summary: The app, with a page of its containers.
      parameters:
        - { name: from, in: query, schema: { type: string }, description: "The nextContainers of the page before." }
        - { name: limit, in: query, schema: { type: integer }, description: "1,000, or up to 10,000." }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      operationId: deleteApp
      summary: Forgets an ended app, with its logs and outputs.
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/AppStorage" } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/spec:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: showSpec
      summary: The spec, with its secrets hidden. One without any can be submitted again.
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/updates:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: follow
      summary: Streams the app's states, one on each line.
      responses:
        "200":
          {
            description: Done.,
            content: { application/x-ndjson: { schema: { $ref: "#/components/schemas/AppUpdate" } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/reader:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: attachReader
      summary: Streams blank lines. While it is open, the app's tasks wait for the reads of their logs that have reader=true.
      responses:
        "200": { description: Done., content: { application/x-ndjson: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/why:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: why
      summary: Why it waits.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Reason" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/endpoints:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: endpoints
      summary: Each port of its services, with its addresses and instances.
      responses:
        "200":
          {
            description: Done.,
            content:
              {
                application/json: { schema: { type: array, items: { $ref: "#/components/schemas/ServiceEndpoint" } } },
              },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/kill:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: kill
      summary: Ends the app.
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/move:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: move
      summary: Moves it to another queue.
      requestBody:
        {
          content:
            {
              application/json:
                { schema: { type: object, required: [queue], properties: { queue: { type: string } } } },
            },
        }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/priority:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: prioritize
      summary: Sets its priority.
      requestBody:
        {
          content:
            {
              application/json:
                { schema: { type: object, required: [priority], properties: { priority: { type: integer } } } },
            },
        }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/extend:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: extend
      summary: Lengthens the time limit of its tasks.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        {
          content:
            { application/json: { schema: { type: object, required: [by], properties: { by: { type: string } } } } },
        }
      responses:
        "200": { $ref: "#/components/responses/App" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/items/{task}:
    parameters:
      - { $ref: "#/components/parameters/app" }
      - { name: task, in: path, required: true, schema: { type: string } }
    get:
      operationId: listItems
      summary: The items of a group's tasks, by index.
      responses:
        "200":
          { description: Done., content: { application/json: { schema: { type: array, items: { type: string } } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/scale:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: scale
      summary: Sets how many instances a service has.
      requestBody:
        {
          content:
            {
              application/json:
                {
                  schema:
                    {
                      type: object,
                      required: [instances],
                      properties: { instances: { type: integer }, service: { type: string } },
                    },
                },
            },
        }
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/restart:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: restart
      summary: Replaces the instances of one service, or of all, in turn.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                service: { type: string }
                pull: { type: boolean, description: Resolve the images' tags anew. }
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/promote:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: promote
      summary: Rolls out the version whose canaries are ready. With `version`, only that one.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        { content: { application/json: { schema: { type: object, properties: { version: { type: integer } } } } } }
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/rollback:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: rollBack
      summary: Returns to the version before.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/rerun:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: rerun
      summary: Submits it again, or only what failed.
      parameters:
        - { $ref: "#/components/parameters/idempotencyKey" }
      requestBody:
        { content: { application/json: { schema: { type: object, properties: { failed: { type: boolean } } } } } }
      responses:
        "200": { $ref: "#/components/responses/Change" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/stdin:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: writeStdin
      summary: Writes a piece of its only task's standard input. Safe to repeat.
      parameters:
        - { name: attempt, in: query, schema: { type: integer, minimum: 1, default: 1 } }
        - { name: offset, in: query, schema: { type: integer, format: int64, minimum: 0, default: 0 } }
        - { name: next, in: query, schema: { type: string, enum: [more, end, lost], default: more } }
      requestBody: { content: { application/octet-stream: { schema: { type: string, format: binary } } } }
      responses:
        "200":
          description: How far the attempt that runs has got. The next write begins at `received`.
          content:
            application/json:
              schema:
                type: object
                required: [attempt, open, received, consumed]
                properties:
                  attempt: { type: integer }
                  open: { type: boolean }
                  received: { type: integer, format: int64 }
                  consumed: { type: integer, format: int64 }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/outputs:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: listOutputs
      summary: What its tasks have left.
      responses:
        "200":
          {
            description: Done.,
            content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Output" } } } },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/outputs/{sha256}:
    parameters: [{ $ref: "#/components/parameters/app" }, { $ref: "#/components/parameters/sha256" }]
    get:
      operationId: fetchOutput
      summary: What one task has left.
      responses:
        "200": { description: Done., content: { application/zip: {} } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/bus/request:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: request
      summary: Sends a message on its bus, as text or as JSON, and waits for the reply.
      parameters:
        - { $ref: "#/components/parameters/address" }
        - { name: keepAlive, in: query, schema: { type: boolean }, description: "Send blank lines meanwhile." }
        - { name: timeout, in: query, schema: { type: string }, description: "As in 30s." }
      requestBody: { content: { text/plain: {} } }
      responses:
        "200": { $ref: "#/components/responses/Text" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/bus/publish:
    parameters: [{ $ref: "#/components/parameters/app" }]
    post:
      operationId: publish
      summary: Publishes a message on its bus.
      parameters:
        - { $ref: "#/components/parameters/address" }
      requestBody: { content: { text/plain: {} } }
      responses:
        "200": { description: Done., content: { application/json: { schema: { type: object } } } }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/bus/listen:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: listen
      summary: Streams what is published to an address.
      parameters:
        - { $ref: "#/components/parameters/address" }
      responses:
        "200":
          {
            description: Done.,
            content:
              {
                application/x-ndjson:
                  { schema: { type: object, properties: { text: { type: string }, problem: { type: string } } } },
              },
          }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/exec:
    parameters: [{ $ref: "#/components/parameters/app" }]
    get:
      operationId: exec
      summary: A WebSocket on which a command runs inside a container. The manual's page on exec has its frames.
      parameters:
        - { name: container, in: query, schema: { type: string }, description: "Its id or task, if several run." }
      responses:
        "101": { description: The WebSocket is open. }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/containers/{container}/threads:
    parameters: [{ $ref: "#/components/parameters/app" }, { $ref: "#/components/parameters/container" }]
    get:
      operationId: threads
      summary: A JVM's threads.
      responses:
        "200": { $ref: "#/components/responses/Text" }
        default: { $ref: "#/components/responses/Error" }
  /api/v1/apps/{app}/containers/{container}/logs/{stream}:
    parameters:
      [
        { $ref: "#/components/parameters/app" },
        { $ref: "#/components/parameters/container" },
        { $ref: "#/components/parameters/stream" },
      ]
    get:
      operationId: readLog
      summary: A range of a log. The header Weft-Log-Offset says where it begins, and Weft-Log-Length how long the log is.
      parameters:
        - { name: offset, in: query, schema: { type: integer }, description: "In bytes." }
        - { name: tail, in: query, schema: { type: integer }, description: "The last N lines, in place of an offset." }
        - { name: reader, in: query, schema: { type: boolean }, description: "All before the offset is read." }
        - { name: limit, in: query, schema: { type: integer }, description: "In bytes." }
      responses:
        "200": { description: Done., content: { application/octet-stream: {} } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer }

  parameters:
    schedule: { name: schedule, in: path, required: true, schema: { type: string }, description: "Its name." }
    scheduleOwner: { name: user, in: query, schema: { type: string }, description: "Whose, if several have the name." }
    app:
      {
        name: app,
        in: path,
        required: true,
        schema: { type: string },
        description: "An id, a live app's name, or last. For its owner.",
      }
    node: { name: node, in: path, required: true, schema: { type: string } }
    container: { name: container, in: path, required: true, schema: { type: string } }
    stream: { name: stream, in: path, required: true, schema: { enum: [stdout, stderr] } }
    sha256: { name: sha256, in: path, required: true, schema: { type: string, pattern: "^[0-9a-f]{64}$" } }
    address: { name: address, in: query, required: true, schema: { type: string } }
    idempotencyKey:
      {
        name: Idempotency-Key,
        in: header,
        schema: { type: string, maxLength: 200 },
        description: Makes it safe to repeat.,
      }

  responses:
    Schedule:
      { description: Done., content: { application/json: { schema: { $ref: "#/components/schemas/Schedule" } } } }
    App: { description: The app., content: { application/json: { schema: { $ref: "#/components/schemas/App" } } } }
    Change:
      {
        description: What it made of the app.,
        content: { application/json: { schema: { $ref: "#/components/schemas/Change" } } },
      }
    Cluster:
      { description: The cluster., content: { application/json: { schema: { $ref: "#/components/schemas/Cluster" } } } }
    Node: { description: The node., content: { application/json: { schema: { $ref: "#/components/schemas/Node" } } } }
    Text: { description: The answer., content: { application/json: { schema: { $ref: "#/components/schemas/Text" } } } }
    Error:
      {
        description: Only UNAVAILABLE and THROTTLED are worth a retry.,
        content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } },
      }

  schemas:
    App:
      type: object
      properties:
        id: { type: string }
        name: { type: string }
        user: { type: string }
        group: { type: [string, "null"] }
        queue: { type: string }
        priority: { type: integer }
        master: { type: string }
        state: { enum: [PENDING, RUNNING, SUCCEEDED, FAILED, KILLED] }
        submittedAtMillis: { type: integer }
        finishedAtMillis: { type: [integer, "null"] }
        exitCode: { type: [integer, "null"] }
        message: { type: string }
        allocated: { $ref: "#/components/schemas/Resources" }
        tasks: { $ref: "#/components/schemas/TaskCounts" }
        scheduledTime: { type: string, description: "For a run of a schedule, the time for which it was due." }
        rollout: { $ref: "#/components/schemas/Rollout" }
        progress: { $ref: "#/components/schemas/Progress" }
        failures: { type: array, items: { $ref: "#/components/schemas/Failure" } }
        figures: { type: array, items: { $ref: "#/components/schemas/ServiceFigures" } }
        containers: { type: array, items: { $ref: "#/components/schemas/Container" } }
        nextContainers: { type: string }
        timeLimits: { type: array, items: { $ref: "#/components/schemas/TimeLimit" } }
        groups: { type: array, items: { $ref: "#/components/schemas/Group" } }
        images: { type: array, items: { $ref: "#/components/schemas/Image" } }
    Image:
      type: object
      properties:
        task: { type: string, description: "The group of tasks, the service, or `master`." }
        version: { type: integer }
        name: { type: string }
        digest: { type: [string, "null"], description: "Null for an archive, and until the tag is resolved." }
    Pull:
      type: object
      properties:
        image: { type: string }
        doneBytes: { type: integer }
        totalBytes: { type: integer, description: 0 while it is unknown. }
        note: { type: [string, "null"] }
    TimeLimit:
      type: object
      properties:
        task: { type: string }
        limitMillis: { type: integer }
        leftMillis: { type: [integer, "null"], description: For the group's oldest live task. }
    Group:
      type: object
      properties:
        task: { type: string }
        gang: { type: boolean }
        skipped: { type: boolean }
        failed: { type: integer, description: The tasks whose latest attempt has failed. }
        firstFailed: { type: array, items: { $ref: "#/components/schemas/Container" } }
        sizing: { oneOf: [{ $ref: "#/components/schemas/Sizing" }, { type: "null" }] }
    Sizing:
      type: object
      properties:
        memoryBytes: { type: integer }
        peakMemoryBytes: { type: integer }
        cpus: { type: number }
        usedCpus: { type: [number, "null"] }
        suggestedMemoryBytes: { type: [integer, "null"] }
        suggestedCpus: { type: [number, "null"] }
    AppUpdate:
      type: object
      properties:
        app: { $ref: "#/components/schemas/App" }
        containers: { type: array, items: { $ref: "#/components/schemas/Container" } }
        last: { type: boolean }
    DryRun:
      type: object
      properties:
        id: { type: [string, "null"], description: "The app that would be updated, or null for a new app." }
        name: { type: string }
        user: { type: string }
        group: { type: [string, "null"] }
        queue: { type: string }
        changed: { type: boolean }
        changes: { type: array, items: { type: string } }
        notes: { type: array, items: { type: string }, description: "Warnings, such as that a tag stays pinned." }
        replaced: { type: array, items: { type: string }, description: The services whose instances would be replaced. }
        canaries: { type: object, additionalProperties: { type: integer }, description: By service. }
        missingUploads: { type: array, items: { type: string }, description: The hashes to upload before a submit. }
    Secret:
      type: object
      properties:
        name: { type: string }
        user: { type: [string, "null"] }
        group: { type: [string, "null"] }
        setBy: { type: string }
        setAtMillis: { type: integer }
        apps: { type: array, items: { type: string }, description: "Up to 100 names of live apps that use it." }
        shadowedIn:
          description: The user's live apps that get their group's secret of this name instead.
          type: array
          items: { type: string }
    AuditLine:
      type: object
      properties:
        version: { type: integer }
        atMillis: { type: integer }
        rm: { type: string }
        user: { type: [string, "null"] }
        tokenId: { type: [string, "null"] }
        from: { type: string }
        request: { type: string }
        status: { type: integer }
        detail: { type: string }
    Change:
      type: object
      properties:
        id: { type: string }
        revision: { type: integer }
        version: { type: integer }
        changed: { type: boolean }
        changes:
          description: What an update or a rollback changes, a line for each setting, or which tasks a rerun repeats. Secrets are hidden.
          type: array
          items: { type: string }
        notes: { type: array, items: { type: string }, description: "Warnings, such as that a tag stays pinned." }
    Cluster:
      type: object
      properties:
        name: { type: string }
        epoch: { type: integer }
        scheduler: { type: string }
        canTakeOver: { type: boolean }
        obstacle: { type: [string, "null"] }
        alerts: { type: array, items: { type: string } }
        resourceManagers: { type: array, items: { $ref: "#/components/schemas/Manager" } }
        featureLevel: { type: integer, description: The level in force. }
    Container:
      type: object
      properties:
        id: { type: string }
        role: { enum: [master, task] }
        task: { oneOf: [{ $ref: "#/components/schemas/Task" }, { type: "null" }] }
        node: { type: string }
        state: { enum: [GRANTED, RUNNING, ENDED] }
        pid: { type: [integer, "null"] }
        ready: { type: boolean }
        host: { type: [string, "null"] }
        ports: { type: object, additionalProperties: { type: integer } }
        exitCode: { type: [integer, "null"] }
        cause:
          {
            enum:
              [
                exited,
                out-of-memory,
                timed-out,
                killed,
                preempted,
                drained,
                node-lost,
                launch-failed,
                replaced,
                scaled-down,
                output-refused,
                input-lost,
                out-of-disk,
                null,
              ],
          }
        message: { type: [string, "null"] }
        stuck: { type: [string, "null"] }
        pull: { $ref: "#/components/schemas/Pull" }
        resources: { $ref: "#/components/schemas/Resources" }
        usage: { $ref: "#/components/schemas/Usage" }
        grantedAtMillis: { type: integer }
        endedAtMillis: { type: [integer, "null"] }
        item: { type: string, description: The beginning of a failed task's item. }
    Error:
      type: object
      properties:
        kind:
          {
            enum: [INVALID, UNAUTHENTICATED, FORBIDDEN, NOT_FOUND, CONFLICT, TOO_LARGE, FAILED, UNAVAILABLE, THROTTLED],
          }
        message: { type: string }
        retryAfterMillis: { type: integer }
    Event:
      type: object
      properties:
        number: { type: integer }
        atMillis: { type: integer }
        kind: { type: string }
        user: { type: [string, "null"] }
        app: { type: [string, "null"] }
        node: { type: [string, "null"] }
        message: { type: string }
    ServiceFigures:
      type: object
      description: One version of a service, on the first page of an app's status. A figure that is not known is absent.
      properties:
        service: { type: string }
        version: { type: integer, description: Absent for the requests that reached no instance. }
        ready: { type: integer }
        http: { $ref: "#/components/schemas/Rates" }
        connectionsPerSecond: { type: number }
        bus: { $ref: "#/components/schemas/Rates" }
        inFlight: { type: number }
        used: { type: object, properties: { memoryBytes: { type: integer }, milliCpus: { type: integer } } }
    Rates:
      type: object
      description: The requests or messages of about the last minute.
      properties:
        windowMillis: { type: integer }
        count: { type: integer }
        errors: { type: integer }
        perSecond: { type: number }
        errorShare: { type: number, description: From 0 to 1. }
        p50Millis: { type: number }
        p99Millis: { type: number }
    Failure:
      type: object
      properties:
        task: { type: string }
        cause:
          {
            enum:
              [
                exited,
                out-of-memory,
                timed-out,
                killed,
                preempted,
                drained,
                node-lost,
                launch-failed,
                replaced,
                scaled-down,
                output-refused,
                input-lost,
                out-of-disk,
              ],
          }
        count: { type: integer }
        message: { type: string }
        peakMemoryBytes: { type: integer }
        memoryBytes: { type: integer }
    Manager:
      type: object
      properties:
        id: { type: string }
        role: { enum: [active, standby, witness, down] }
        url: { type: [string, "null"] }
        pid: { type: [integer, "null"] }
        config: { type: [string, "null"] }
        lag: { type: [integer, "null"] }
        missingUploads: { type: [integer, "null"] }
        version: { type: [string, "null"] }
        featureLevel: { type: [integer, "null"] }
    Node:
      type: object
      properties:
        id: { type: string }
        state: { enum: [HEALTHY, RECONNECTING, UNHEALTHY, SET_ASIDE, DRAINING, DRAINED, LOST] }
        pid: { type: integer }
        config: { type: string }
        url: { type: string }
        rack: { type: string }
        labels: { type: array, items: { type: string } }
        isolation: { type: string }
        noSandbox: { type: [string, "null"], description: Why its containers have no sandbox. }
        noImages: { type: [string, "null"], description: Why it runs no images. }
        onlyUser: { type: [string, "null"], description: The one user whose containers it takes. }
        capacity: { $ref: "#/components/schemas/Resources" }
        allocated: { $ref: "#/components/schemas/Resources" }
        used: { $ref: "#/components/schemas/Resources" }
        containers: { type: integer }
        drainDeadlineMillis: { type: [integer, "null"] }
        reason: { type: string }
        dataOf:
          {
            type: array,
            items: { type: string },
            description: "While it is drained, the live apps whose data it keeps.",
          }
        version: { type: string }
        featureLevel: { type: integer }
        jdks:
          type: array
          description: The node's own JDK and the newer ones.
          items:
            type: object
            properties:
              version: { type: integer }
              home: { type: string }
        volumes: { type: array, items: { type: string }, description: "The volumes that hold its drain up." }
    Schedule:
      type: object
      properties:
        name: { type: string }
        user: { type: string }
        group: { type: [string, "null"] }
        tokenId: { type: string, description: "The token whose revocation stops it." }
        cron: { type: string }
        zone: { type: string }
        overlap: { enum: [skip, replace, allow] }
        state: { enum: [active, paused, revoked] }
        nextAtMillis:
          { type: [integer, "null"], description: "Null unless it is active, and past while a run is held up." }
        lastApp: { type: [string, "null"] }
        lastState: { enum: [PENDING, RUNNING, SUCCEEDED, FAILED, KILLED, null] }
        skipped: { type: integer, description: "Runs that were left out because an earlier one was live." }
        message: { type: string, description: "Why its latest time has had no run." }
    ScheduleChange:
      type: object
      properties:
        schedule: { $ref: "#/components/schemas/Schedule" }
        created: { type: boolean }
        changes: { type: array, items: { type: string } }
    Volume:
      type: object
      properties:
        name: { type: string, description: "APP.SERVICE.INDEX.VOLUME" }
        app: { type: string }
        service: { type: string }
        index: { type: integer }
        node: { type: string }
        bytes: { type: integer, description: "As last measured, or 0 if its node has not said." }
        id: { type: string }
        volume: { type: string }
        owner: { type: string }
        group: { type: [string, "null"] }
        state: { enum: [IN_USE, IDLE, UNREACHABLE, MISSING, DUPLICATE] }
        container: { type: [string, "null"] }
    Output:
      type: object
      properties:
        sha256: { type: string }
        folder: { type: string }
        only: { type: string }
    Progress:
      type: object
      properties:
        fraction: { type: number }
        status: { type: string }
        link: { type: [string, "null"] }
    Queue:
      type: object
      properties:
        name: { type: string }
        declared: { type: boolean }
        guarantee: { $ref: "#/components/schemas/Resources" }
        weight: { type: number }
        fairShare: { $ref: "#/components/schemas/Resources" }
        maximum: { oneOf: [{ $ref: "#/components/schemas/Resources" }, { type: "null" }] }
        allocated: { $ref: "#/components/schemas/Resources" }
        waiting: { $ref: "#/components/schemas/Resources" }
        apps: { type: integer }
        runningApps: { type: integer }
        note: { type: string }
    QueueFile:
      type: object
      properties:
        scheduler: { type: string }
        queues: { type: array, items: { type: string } }
        warnings: { type: array, items: { type: string } }
    Reason:
      type: object
      properties:
        code: { type: string }
        message: { type: string }
    Rejection:
      type: object
      properties:
        revision: { type: integer }
        version: { type: integer }
        reason: { type: string }
    Resources:
      type: object
      properties:
        memoryBytes: { type: integer }
        milliCpus: { type: integer }
        counts: { type: object, additionalProperties: { type: integer } }
    Rollout:
      type: object
      properties:
        revision: { type: integer }
        version: { type: integer }
        reachedRevision: { type: integer }
        rejection: { oneOf: [{ $ref: "#/components/schemas/Rejection" }, { type: "null" }] }
        services: { type: array, items: { $ref: "#/components/schemas/Service" } }
        exposure: { oneOf: [{ $ref: "#/components/schemas/Exposure" }, { type: "null" }] }
        canary: { $ref: "#/components/schemas/Canary" }
    Canary:
      type: object
      description: An update that waits for its promotion.
      properties:
        revision: { type: integer, description: The revision that started the canaries. }
        stableVersion: { type: integer }
        ready: { type: boolean, description: Whether the update may be promoted. }
        instances: { type: object, additionalProperties: { type: integer }, description: The canaries by service. }
    Exposure:
      type: object
      properties:
        pending: { type: boolean }
        problems: { type: array, items: { type: string } }
    ServiceEndpoint:
      type: object
      properties:
        service: { type: string }
        port: { type: string }
        url: { type: [string, "null"] }
        urls: { type: array, items: { type: string } }
        instances: { type: array, items: { $ref: "#/components/schemas/EndpointInstance" } }
    EndpointInstance:
      type: object
      properties:
        id: { type: string }
        host: { type: string }
        port: { type: integer }
        ready: { type: boolean }
    Service:
      type: object
      properties:
        name: { type: string }
        version: { type: integer }
        instances: { type: integer }
        ready: { type: integer }
        updated: { type: integer }
        scaling:
          description: Present if the service has `autoscale`.
          type: object
          properties:
            min: { type: integer }
            max: { type: integer }
    Task:
      type: object
      properties:
        name: { type: string }
        index: { type: integer }
        count: { type: integer }
        attempt: { type: integer }
        version: { type: integer }
    TaskCounts:
      type: object
      properties:
        total: { type: integer }
        waiting: { type: integer }
        live: { type: integer }
        succeeded: { type: integer }
        failed: { type: integer }
    Text:
      type: object
      properties:
        text: { type: string }
    Token:
      type: object
      properties:
        token: { type: string }
        id: { type: string }
        expiresAtMillis: { type: [integer, "null"] }
    KnownToken:
      type: object
      properties:
        id: { type: string }
        user: { type: string }
        groups: { type: array, items: { type: string } }
        role: { enum: [user, admin, monitor] }
        issuedAtMillis: { type: integer }
        expiresAtMillis: { type: [integer, "null"] }
        revokedAtMillis: { type: [integer, "null"] }
    QueueText:
      type: object
      properties:
        file: { type: string }
        text: { type: string }
        siteFile: { type: [string, "null"] }
        site: { type: [string, "null"] }
    UserStorage:
      type: object
      properties:
        user: { type: string }
        bytes: { type: integer }
        quotaBytes: { type: integer }
        uploadBytes: { type: integer }
        outputBytes: { type: integer, description: With the checkpoints. }
        logBytes: { type: integer }
        largestApps: { type: array, items: { $ref: "#/components/schemas/AppStorage" } }
    AppStorage:
      type: object
      properties:
        id: { type: string }
        name: { type: string }
        state: { enum: [PENDING, RUNNING, SUCCEEDED, FAILED, KILLED] }
        bytes: { type: integer }
    UserUsage:
      type: object
      properties:
        user: { type: string }
        queue: { type: string }
        containers: { type: integer }
        allocatedMemoryGibSeconds: { type: number }
        allocatedCpuSeconds: { type: number }
        usedCpuSeconds: { type: number }
    Usage:
      type: object
      properties:
        memoryBytes: { type: integer }
        peakMemoryBytes: { type: integer }
        cpuMillis: { type: integer }
        stdoutBytes: { type: integer }
        stderrBytes: { type: integer }
        runMillis: { type: integer, description: How long the process ran. It is 0 until the container has ended. }
