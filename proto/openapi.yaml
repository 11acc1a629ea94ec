openapi: 3.1.0
info:
  title: pond
  version: "1"
  description: |
    Request bodies are JSON regardless of `Content-Type`, so plain `curl -d` works. They may be up to 1 MiB, and
    an uploaded log 64 MB. An unknown field or query parameter is an error. `x-role` is the role that a route requires in
    its room; see docs/sharing.md. The sockets are described in wire.md.
servers:
  - url: http://127.0.0.1:8080
security: [{}, { key: [] }]

paths:
  /api/rooms:
    get:
      summary: List the public rooms, the busiest first
      parameters:
        - { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
      responses:
        "200":
          description: One page of the list
          content:
            application/json:
              schema:
                type: object
                required: [total, rooms]
                properties:
                  total: { type: integer }
                  rooms: { type: array, items: { $ref: "#/components/schemas/Room" } }
        default: { $ref: "#/components/responses/Error" }
    post:
      summary: Create a room with an owner
      description: Also reuses a deleted room's name. The name `main` needs the operator's token.
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/NewRoom"
                - properties:
                    visibility: { default: unlisted }
                    guests: { default: play }
                    locked: { default: false }
                    width: { type: integer, minimum: 16, maximum: 4096, default: 480 }
                    height: { type: integer, minimum: 16, maximum: 4096, default: 270 }
                    look: { $ref: "#/components/schemas/Look" }
                    damping: { type: number, minimum: 0.9, maximum: 0.999, default: 0.982 }
                    scene:
                      description: A starting scene. It sets the size and damping, so omit those.
                      enum: [harbour, double-slit, parabolic-mirror, rainy-day]
      responses:
        "201": { $ref: "#/components/responses/Room" }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      summary: Inspect a room
      x-role: view
      parameters:
        - name: water
          in: query
          schema: { type: boolean, default: true }
          description: "`false` omits `water`, so that the request neither loads the room nor counts as a use"
      responses:
        "200": { $ref: "#/components/responses/Room" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      summary: Change a room's access policy. It applies to connected clients immediately
      x-role: own
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Rules" } } }
      responses:
        "200": { $ref: "#/components/responses/Room" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Delete a room and its recording. Requests for it then get 404, until it is created again
      x-role: own
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/commands:
    parameters: [{ $ref: "#/components/parameters/name" }]
    post:
      summary: Apply one command, or a list of up to 1000 in one tick. Creates the room if the name is unused
      description: If any command in a list is invalid, none is applied.
      x-role: play
      requestBody:
        content:
          application/json:
            example: { type: splash, x: 240, y: 135 }
            schema:
              oneOf:
                - $ref: command.schema.json
                - { type: array, minItems: 1, maxItems: 1000, items: { $ref: command.schema.json } }
      responses:
        "200":
          description: Applied at this tick, and stored
          content:
            application/json:
              schema: { type: object, required: [tick], properties: { tick: { type: integer } } }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/keys:
    parameters: [{ $ref: "#/components/parameters/name" }]
    post:
      summary: Replace all three keys
      description: |
        The old play and view keys are revoked immediately. The old owner key is valid until a new key is first used, in
        any request for this room, so the request can be retried if the response is lost.
      x-role: own
      responses:
        "200": { $ref: "#/components/responses/Room" }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/people/{person}:
    parameters:
      - $ref: "#/components/parameters/name"
      - { name: person, in: path, required: true, schema: { type: integer }, description: From a `people` message }
    delete:
      summary: Disconnect a person from the room, and ban their visitor token
      x-role: own
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/replays:
    parameters: [{ $ref: "#/components/parameters/name" }]
    post:
      summary: Open the room's history, up to now, as a replay
      description: With a `history_key` as the key it needs no role, and opens the history up to that key's end.
      x-role: view
      parameters:
        - { $ref: "#/components/parameters/tick" }
        - { name: progress, in: query, schema: { type: boolean, default: false }, description: Allows status 202 }
      responses:
        "201": { $ref: "#/components/responses/Replay" }
        "202":
          description: Not finished after a second. Repeat the request at once to continue
          content:
            application/json:
              schema:
                type: object
                properties:
                  stage: { enum: [room, timeline] }
                  progress: { type: number, minimum: 0, maximum: 1, description: Of that stage }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/wall:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      summary: The layout of the room's wall
      x-role: view
      responses:
        "200": { $ref: "#/components/responses/Wall" }
        default: { $ref: "#/components/responses/Error" }
    put:
      summary: Replace the layout. The screens apply it immediately; an invalid layout changes nothing
      x-role: own
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Wall" } } }
      responses:
        "200": { $ref: "#/components/responses/Wall" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Remove the wall, and keep the room
      x-role: own
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }

  /api/rooms/{name}/screens:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      summary: The status of each screen of the wall
      x-role: own
      responses:
        "200":
          description: In the layout's order
          content:
            application/json:
              schema:
                type: object
                properties:
                  screens:
                    type: array
                    items:
                      type: object
                      required: [name, state]
                      properties:
                        name: { type: string }
                        state:
                          enum: [unseen, online, silent, offline]
                          description: A silent screen is connected, but has not reported for 5 s
                        fps: { type: number }
                        lag_ms: { type: number }
                        silent_seconds: { type: number, description: Since its last report }
        default: { $ref: "#/components/responses/Error" }

  /api/replays:
    post:
      summary: Upload a log as a replay
      description: Send it with `curl --data-binary`, since `-d` removes its line ends.
      parameters:
        - $ref: "#/components/parameters/tick"
        - { name: filename, in: query, schema: { type: string, default: log }, description: For error messages }
      requestBody:
        content: { application/jsonl: { schema: { type: string, description: See log.md } } }
      responses:
        "201": { $ref: "#/components/responses/Replay" }
        default: { $ref: "#/components/responses/Error" }

  /api/replays/{id}/fork:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    post:
      summary: Create a live room, with an owner, that continues from a tick of a replay
      description: A fork of a room's history inherits that room's bans, and its access policy except for fields given here.
      requestBody:
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/NewRoom"
                - { required: [tick], properties: { tick: { type: integer, minimum: 0 } } }
      responses:
        "201": { $ref: "#/components/responses/Room" }
        default: { $ref: "#/components/responses/Error" }

  /api/qr:
    post:
      summary: Render a QR code. The text is in the body because a link may contain a key, and proxies log URLs
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [text], properties: { text: { type: string, maxLength: 1000 } } }
      responses:
        "200": { description: The code, content: { image/svg+xml: {} } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{name}/log:
    parameters: [{ $ref: "#/components/parameters/name" }]
    get:
      summary: The room's whole log, as one playable file that ends with a hash and `end`
      x-role: view
      responses:
        "200": { description: See log.md, content: { application/jsonl: {} } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{name}/frame.png:
    parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/width" }]
    get:
      summary: The current frame, in the look's palette. The request does not advance the simulation
      x-role: view
      security: [{}, { key: [] }, { keyInQuery: [] }]
      parameters:
        - name: thumbnail
          in: query
          schema: { type: boolean, default: false }
          description: Neither loads the room nor counts as a use. Returns 503 if the room takes over a second to replay
      responses:
        "200": { description: A picture, content: { image/png: {} } }
        default: { $ref: "#/components/responses/Error" }

  /rooms/{name}/stream.mjpg:
    parameters: [{ $ref: "#/components/parameters/name" }, { $ref: "#/components/parameters/width" }]
    get:
      summary: The room as Motion JPEG, for OBS, VLC and `<img>`
      x-role: view
      security: [{}, { key: [] }, { keyInQuery: [] }]
      parameters:
        - { name: fps, in: query, schema: { type: integer, minimum: 1, maximum: 60, default: 25 } }
      responses:
        "200": { description: An unbounded stream, content: { multipart/x-mixed-replace: {} } }
        default: { $ref: "#/components/responses/Error" }

  /healthz:
    get:
      summary: Whether the server is alive
      responses:
        "200": { description: Alive, content: { text/plain: { example: ok } } }

  /readyz:
    get:
      summary: Whether a new client can join and store a command
      responses:
        "200": { description: Ready, content: { text/plain: { example: ready } } }
        "503": { $ref: "#/components/responses/Error" }

  /metrics:
    get:
      summary: Prometheus metrics. A direct local request needs no token
      security: [{}, { operator: [] }]
      responses:
        "200": { description: See docs/operating.md, content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Error" }

  /api/status:
    get:
      summary: The server's status, as shown on the operator page
      security: [{ operator: [] }]
      responses:
        "200":
          description: The fields from `ticks` to `sent_bytes` are counters; for a rate, divide their increase by that of `time`
          content:
            application/json:
              schema:
                type: object
                properties:
                  time: { type: number, description: The server's clock in milliseconds }
                  not_ready: { type: [string, "null"], description: Why /readyz returns 503 }
                  store_trouble: { type: [string, "null"], description: Why commands are rejected }
                  connections: { type: number }
                  max_connections: { type: number }
                  viewers: { type: number }
                  rooms_loaded: { type: number }
                  rooms_stored: { type: number }
                  ticks: { type: number }
                  late_ticks: { type: number }
                  tick_seconds: { type: number }
                  commands: { type: number }
                  sent_bytes: { type: number }
                  rooms:
                    description: The 200 busiest loaded rooms
                    type: array
                    items:
                      allOf: [{ $ref: "#/components/schemas/Room" }, { properties: { tick_ms: { type: number } } }]
        default: { $ref: "#/components/responses/Error" }

  /api/status/rooms/{name}:
    parameters: [{ $ref: "#/components/parameters/name" }]
    delete:
      summary: 'Delete any room and its recording, even if it is corrupt'
      security: [{ operator: [] }]
      responses:
        "204": { description: Deleted }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    operator: { type: http, scheme: bearer, description: The operator's token }
    key: { type: http, scheme: bearer, description: "One of the room's keys. The header Pond-Key can carry it or the token instead" }
    keyInQuery:
      type: apiKey
      in: query
      name: key
      description: For programs that cannot send a header. A proxy may log it, so use the view key.

  parameters:
    name: { name: name, in: path, required: true, schema: { $ref: "#/components/schemas/Name" } }
    tick:
      name: tick
      in: query
      description: Open paused at this tick. Otherwise it plays from the start.
      schema: { type: integer, minimum: 0 }
    width:
      name: width
      in: query
      description: In pixels; the aspect ratio is preserved. The default is one pixel per cell.
      schema: { type: integer, minimum: 16, maximum: 4096 }

  schemas:
    Name: { type: string, pattern: "^[A-Za-z0-9_-]{1,64}$" }
    Look: { enum: [lagoon, paper, retro], default: lagoon }
    Rules:
      description: The access policy. An omitted field keeps its value.
      type: object
      properties:
        visibility: { enum: [public, unlisted, private] }
        guests: { enum: [view, play], description: The role of a client without a key }
        locked: { type: boolean, description: Whether only the owner changes settings }
    NewRoom:
      allOf:
        - $ref: "#/components/schemas/Rules"
        - properties:
            name: { allOf: [{ $ref: "#/components/schemas/Name" }], description: Random if omitted }
            owner_key:
              description: |
                A random secret, generated by the caller, to use as the owner key. It makes the request idempotent:
                a retry returns the same room.
              type: string
              pattern: "^[A-Za-z0-9_-]{32,64}$"
    Room:
      allOf:
        - $ref: "#/components/schemas/Rules"
        - required: [name, width, height, connections, visibility, guests, locked, has_owner]
          properties:
            name: { $ref: "#/components/schemas/Name" }
            width: { type: integer }
            height: { type: integer }
            connections: { type: integer }
            has_owner: { type: boolean }
            role: { enum: [view, play, own], description: The caller's role. Omitted in lists }
            keys:
              description: The caller's key and the keys of lower roles. Only valid keys are included.
              type: object
              properties: { own: { type: string }, play: { type: string }, view: { type: string } }
            water:
              description: Only when one room is inspected
              type: object
              properties:
                tick: { type: integer }
                still: { type: boolean }
                look: { $ref: "#/components/schemas/Look" }
                damping: { type: number }
                paused: { type: boolean }
                rain:
                  type: object
                  properties: { "on": { type: boolean }, rate: { type: number }, power: { type: number } }
    Wall:
      description: Lengths are in any one unit, as the wall is seen from the front.
      type: object
      required: [screens]
      properties:
        format: { enum: [pond-wall] }
        version: { enum: [1] }
        delay_ms: { type: number, minimum: 0, maximum: 1000, default: 150 }
        idle_rain_seconds: { type: number, minimum: 0, maximum: 86400, default: 0, description: 0 disables it }
        qr_screen: { type: string, description: The screen that shows a QR code for passers-by }
        show: { enum: [water, names, pattern], default: water }
        grid:
          description: The grid from which the screens were generated. Only the wall's page uses it.
          type: object
          required: [columns, rows, screen_width, screen_height]
          properties:
            columns: { type: integer, minimum: 1, maximum: 256 }
            rows: { type: integer, minimum: 1, maximum: 256 }
            screen_width: { type: number }
            screen_height: { type: number }
            gap_x: { type: number, minimum: 0, default: 0 }
            gap_y: { type: number, minimum: 0, default: 0 }
        screens:
          type: array
          minItems: 1
          maxItems: 256
          items:
            type: object
            required: [name, x, y, width, height]
            properties:
              name: { type: string, pattern: "^[A-Za-z0-9_-]{1,32}$" }
              x: { type: number, minimum: -1000000, maximum: 1000000 }
              y: { type: number, minimum: -1000000, maximum: 1000000 }
              width: { type: number, minimum: 0.001, maximum: 1000000 }
              height: { type: number, minimum: 0.001, maximum: 1000000 }
              rotation: { enum: [0, 90, 180, 270], default: 0, description: Clockwise rotation of the mounted screen in degrees }
              trim_ms: { type: number, minimum: -500, maximum: 500, default: 0, description: Added to its delay }

  responses:
    Wall:
      description: The layout, with its defaults filled in
      content: { application/json: { schema: { $ref: "#/components/schemas/Wall" } } }
    Room:
      description: The room. Its page is `/rooms/NAME`, with `#key=KEY` to carry a key.
      content: { application/json: { schema: { $ref: "#/components/schemas/Room" } } }
    Replay:
      description: The replay. Its page is `/replays/ID`. Anyone with the id can watch, control and fork it.
      content:
        application/json:
          schema:
            type: object
            required: [id, width, height, last_tick]
            properties:
              id: { type: string }
              width: { type: integer }
              height: { type: integer }
              last_tick: { type: integer }
              history_key: { type: string, description: Opens this history again and nothing else. Only if the room has an owner }
              warning: { type: string, description: Such as a truncated last line }
    Error:
      description: |
        400 for invalid input, 403 `forbidden`, 404 `not_found`, 405 `wrong_method`, 409 `conflict`, 413 `too_large`,
        422 `bad_log`, 429 `rate_limited`, 500 `internal_error`, 503 `server_full`, `moving` or `unconfirmed`, and
        507 `not_stored`. Statuses of 429 and above have `Retry-After`.
      content:
        application/json:
          schema:
            type: object
            required: [type, code, message]
            properties: { type: { enum: [error] }, code: { type: string }, message: { type: string } }
