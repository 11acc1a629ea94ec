// WebGL 2 wrappers for textures and full-screen fragment shader passes.

/** One triangle that covers the target. `uv` runs from 0 to 1 across it. */
const VERTEX_SHADER = `#version 300 es
out vec2 uv;
void main() {
  uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
  gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}`;

const FRAGMENT_PREAMBLE = `#version 300 es
precision highp float;
precision highp int;
precision highp sampler2D;
in vec2 uv;
out vec4 result;
`;

/** An 8-bit texture with linear filtering, written by `upload` or by a `ShaderPass`. */
export class Texture {
  width = 0;
  height = 0;
  #gl;
  #formats;
  /** @type {WebGLFramebuffer | undefined} */
  #framebuffer;

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {1 | 4} channels
   */
  constructor(gl, channels) {
    this.#gl = gl;
    this.#formats =
      channels === 1 ? { internalFormat: gl.R8, format: gl.RED } : { internalFormat: gl.RGBA8, format: gl.RGBA };
    this.handle = gl.createTexture();
    gl.bindTexture(gl.TEXTURE_2D, this.handle);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_S, gl.CLAMP_TO_EDGE);
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_WRAP_T, gl.CLAMP_TO_EDGE);
  }

  /**
   * @param {number} width
   * @param {number} height
   * @returns {boolean} whether the size changed, which discards the contents
   */
  resize(width, height) {
    if (width === this.width && height === this.height) return false;
    const gl = this.#gl;
    const { internalFormat, format } = this.#formats;
    Object.assign(this, { width, height });
    gl.bindTexture(gl.TEXTURE_2D, this.handle);
    gl.texImage2D(gl.TEXTURE_2D, 0, internalFormat, width, height, 0, format, gl.UNSIGNED_BYTE, null);
    return true;
  }

  /** @param {ArrayBufferView} bytes rows without padding */
  upload(bytes) {
    const gl = this.#gl;
    gl.bindTexture(gl.TEXTURE_2D, this.handle);
    gl.pixelStorei(gl.UNPACK_ALIGNMENT, 1);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, this.width, this.height, this.#formats.format, gl.UNSIGNED_BYTE, bytes);
  }

  bindAsTarget() {
    const gl = this.#gl;
    const isNew = !this.#framebuffer;
    gl.bindFramebuffer(gl.FRAMEBUFFER, (this.#framebuffer ??= gl.createFramebuffer()));
    if (isNew) gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, this.handle, 0);
    gl.viewport(0, 0, this.width, this.height);
  }
}

/** A fragment shader that reads `uv` and writes `result`. */
export class ShaderPass {
  #gl;
  #program;
  /** @type {Record<string, WebGLUniformLocation | null>} */
  #locations = {};

  /**
   * @param {WebGL2RenderingContext} gl
   * @param {string} source
   */
  constructor(gl, source) {
    this.#gl = gl;
    this.#program = gl.createProgram();
    const logs = [
      this.#attachShader(gl.VERTEX_SHADER, VERTEX_SHADER),
      this.#attachShader(gl.FRAGMENT_SHADER, FRAGMENT_PREAMBLE + source),
    ];
    gl.linkProgram(this.#program);
    if (!gl.getProgramParameter(this.#program, gl.LINK_STATUS)) {
      throw new Error([...logs, gl.getProgramInfoLog(this.#program)].join("\n").trim());
    }
  }

  /**
   * @param {Texture | null} target null for the canvas
   * @param {Record<string, Texture | number | number[]>} uniforms each is a sampler2D, float, vec2 or vec3
   */
  run(target, uniforms) {
    const gl = this.#gl;
    gl.useProgram(this.#program);
    let unit = 0;
    for (const [name, value] of Object.entries(uniforms)) {
      const location = (this.#locations[name] ??= gl.getUniformLocation(this.#program, name));
      if (value instanceof Texture) {
        gl.activeTexture(gl.TEXTURE0 + unit);
        gl.bindTexture(gl.TEXTURE_2D, value.handle);
        gl.uniform1i(location, unit++);
      } else if (typeof value === "number") gl.uniform1f(location, value);
      else if (value.length === 2) gl.uniform2fv(location, value);
      else gl.uniform3fv(location, value);
    }

    if (target) {
      target.bindAsTarget();
    } else {
      gl.bindFramebuffer(gl.FRAMEBUFFER, null);
      gl.viewport(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  /**
   * @param {number} shaderType
   * @param {string} source
   * @returns {string | null} the compiler's info log
   */
  #attachShader(shaderType, source) {
    const gl = this.#gl;
    const shader = /** @type {WebGLShader} */ (gl.createShader(shaderType));
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(this.#program, shader);
    return gl.getShaderInfoLog(shader);
  }
}
