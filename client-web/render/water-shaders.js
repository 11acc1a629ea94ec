// GLSL shaders of the lagoon look. Lengths are in cells, and y points down.

/** The maximum distance at which a cell affects a pixel. Tiles with this margin join without a seam. */
export const SHADER_RADIUS_CELLS = 16;

/** Per-cell passes use texelFetch, because filtered samples would round differently in each tile of a wall. */
const FETCH_NEIGHBOR = `
// Returns the texel at offset from this fragment, clamped to at least inset texels from the image's edge.
vec4 fetchNeighbor(sampler2D image, ivec2 offset, int inset) {
  return texelFetch(image, clamp(ivec2(gl_FragCoord.xy) + offset, ivec2(inset), textureSize(image, 0) - 1 - inset), 0);
}`;

/** The static floor texture, rendered once per size. Red is brightness, green is depth and blue is foliage. */
export const FLOOR = `
uniform vec2 corner, pond;  // the viewport's origin in the pond, and the pond's size
uniform float texelsPerCell;

// An integer hash gives the same result on every GPU, which a sin() hash would not.
vec2 random(vec2 corner) {
  uvec2 bits = uvec2(ivec2(corner) + 4096) * uvec2(1597334673u, 3812015801u);
  uint mixed = bits.x ^ bits.y;
  mixed = (mixed ^ mixed >> 15) * 2246822519u;
  return vec2((mixed ^ mixed >> 13) * uvec2(3266489917u, 668265263u) >> 8) / 16777216.0;
}

// Value noise from 0 to 1, with a feature size of about 1.
float noise(vec2 p) {
  vec2 corner = floor(p), t = smoothstep(0.0, 1.0, fract(p));
  return mix(mix(random(corner).x, random(corner + vec2(1, 0)).x, t.x),
             mix(random(corner + vec2(0, 1)).x, random(corner + 1.0).x, t.x), t.y);
}

float fractalNoise(vec2 p) {
  mat2 octaveTransform = mat2(1.6, 1.2, -1.2, 1.6);
  return (4.0 * noise(p) + 2.0 * noise(octaveTransform * p) + noise(octaveTransform * octaveTransform * p)) / 7.0;
}

// The brightness offset of sand ripples, from -1 to 1.
float sandRidges(vec2 p) {
  float phase = dot(p, vec2(0.42, 0.78)) + 17.0 * fractalNoise(p / 52.0) + 2.5 * noise(p / 11.0);
  return sin(phase + 0.6 * sin(phase)) * smoothstep(0.15, 0.75, noise(p / 38.0 + 9.0));
}

// Draws at most one pebble and its shadow per grid square. Layers use different angles to hide the grid.
float addPebbles(float light, vec2 position, float spacing, float angle, float probability) {
  mat2 rotation = mat2(cos(angle), sin(angle), -sin(angle), cos(angle));
  vec2 p = rotation * position;
  vec2 square = floor(p / spacing), randomValue = random(square), shape = random(square + 71.0);
  float bed = smoothstep(0.55, 0.8, fractalNoise((square + 0.5) * spacing * rotation / 70.0 + 31.0));
  if (randomValue.x > probability * (0.015 + bed)) return light;

  vec2 offset = (fract(p / spacing) - 0.44 - 0.12 * random(square + 13.0)) * rotation / mix(0.17, 0.29, randomValue.y);
  vec2 axis = normalize(shape - 0.5);
  mat2 ellipseTransform = mat2(axis.x, -1.35 * axis.y, axis.y, 1.35 * axis.x);
  float shadow = 1.0 - smoothstep(0.6, 1.35, length(ellipseTransform * (offset - 0.3)));
  float inside = 1.0 - smoothstep(0.8, 1.05, length(ellipseTransform * offset));
  float stone = mix(0.24, 0.8, shape.x) - 0.07 * (offset.x + offset.y);
  return mix(light - 0.2 * shadow, stone, inside);
}

// The height of the tree canopy, from 0 to 1, with one hemisphere per grid square.
float canopyHeight(vec2 p) {
  float height = 0.0;
  for (float i = 0.0; i < 9.0; i++) {
    vec2 square = floor(p) + vec2(mod(i, 3.0), floor(i / 3.0)) - 1.0, randomValue = random(square + 5.0);
    vec2 offset = (p - square - randomValue) / mix(0.6, 0.95, fract(7.0 * randomValue.x));
    height = max(height, sqrt(max(1.0 - dot(offset, offset), 0.0)) * mix(0.7, 1.0, fract(7.0 * randomValue.y)));
  }
  return height;
}

void main() {
  vec2 p = (corner * texelsPerCell + gl_FragCoord.xy) / texelsPerCell;
  float light = 0.5 + 0.075 * sandRidges(p) + 0.09 * (noise(p * 1.9) - 0.5) + 0.1 * (fractalNoise(p / 9.0) - 0.5);
  light = addPebbles(light, p, 3.1, 0.4, 0.7);
  light = addPebbles(light, p, 4.7, 1.3, 0.7);
  light = addPebbles(light, p, 7.3, 2.1, 0.6);
  light = addPebbles(light, p, 11.9, 2.9, 0.3);

  float bowl = 1.0 - 1.5 * dot(p / pond - 0.5, p / pond - 0.5);
  float foliage = 0.8 * canopyHeight(p / 6.0) + 0.2 * noise(p * 1.3);
  result = vec4(light, bowl * (0.35 + 0.75 * fractalNoise(p / 120.0 + 3.0)), foliage, 1);
}`;

/**
 * One axis of a separable Gaussian blur of the island mask. Red has a small radius (shore), green a large one
 * (shallows).
 */
export const COAST = `${FETCH_NEIGHBOR}
uniform sampler2D source;
uniform vec2 direction;
uniform float fromMask;

void main() {
  const vec2 SIGMA = vec2(1.05, 5.0);
  vec2 sum = vec2(0), total = vec2(0);
  for (float i = -13.0; i <= 13.0; i++) {
    // Border cells are never island. Skip them, so that an island at the border has no shore there.
    vec2 value = fetchNeighbor(source, ivec2(i * direction), 1).rg;
    vec2 weight = exp(-0.5 * i * i / (SIGMA * SIGMA));
    sum += weight * (fromMask > 0.0 ? step(1.0 / 512.0, value.rr) : value);
    total += weight;
  }
  result = vec4(sum / total, 0, 1);
}`;

/**
 * Red is the decoded shade. Green and blue are its gradient, smoothed to hide quantization steps. Alpha is its
 * curvature, which drives the caustics. Green, blue and alpha are biased by 0.5.
 */
export const SURFACE = `${FETCH_NEIGHBOR}
uniform sampler2D shade;

float fetchLevel(int x, int y) { return round(255.0 * fetchNeighbor(shade, ivec2(x, y), 0).r); }
vec3 fetchRow(int y) { return vec3(fetchLevel(-1, y), fetchLevel(0, y), fetchLevel(1, y)); }

void main() {
  const vec3 SOFT = vec3(0.75, 0.5, 0.75), RISE = vec3(-0.75, 0, 0.75);
  mat3 near = mat3(fetchRow(-1), fetchRow(0), fetchRow(1));
  vec2 gradient = vec2(dot(RISE * near, SOFT), dot(SOFT * near, RISE));
  float neighborSum = 0.0;
  for (int i = 2; i <= 3; i++) {
    neighborSum += 0.5 * (fetchLevel(-i, 0) + fetchLevel(i, 0) + fetchLevel(0, -i) + fetchLevel(0, i));
  }
  float curvature = dot(SOFT * near, SOFT) - neighborSum;
  result = vec4(near[1][1], 128.0 + roundEven(vec3(gradient * 0.75, curvature * 1.5))) / 255.0;
}`;

/** The final pass: the refracted floor, caustics, sky reflection, specular highlights and islands. */
export const WATER = `
uniform sampler2D surface, coast, seabed, palette;
uniform vec2 cells;
uniform vec2 cropCorner, cropSize;  // the region of the viewport on the canvas, from 0 to 1
uniform float rest;
uniform vec3 sand;

const vec3 SUN = normalize(vec3(-0.45, -0.55, 0.7));
const vec3 SKY = vec3(0.78, 0.93, 1.0);
const vec3 SHALLOWS = vec3(0.47, 0.84, 0.77);
const vec3 CAUSTIC = vec3(0.95, 1.6, 1.3);
const vec3 FOLIAGE = vec3(0.25, 0.47, 0.27);
const vec3 SUNLIT_FOLIAGE = vec3(0.5, 0.68, 0.33);
const float STEEPNESS = 9.0;   // surface slope per unit of shade gradient
const float REFRACTION = 7.0;  // floor displacement in cells per unit of slope
const float SUN_SHIFT = 7.0;   // offset in cells between a wave and its caustic at maximum depth
const float SHORE = 0.34;      // threshold of the blurred mask, low enough to show a line one cell wide

// A cubic B-spline from four bilinear samples. Bilinear filtering alone would show the grid in highlights.
vec4 sampleBicubic(sampler2D image, vec2 coord) {
  vec2 p = coord * cells - 0.5, t = fract(p), s = 1.0 - t;
  vec2 w0 = s * s * s / 6.0, w1 = 2.0 / 3.0 - t * t * (1.0 - t / 2.0), w3 = t * t * t / 6.0;
  vec2 near = w0 + w1, far = 1.0 - near;
  vec2 a = (floor(p) - 0.5 + w1 / near) / cells, b = (floor(p) + 1.5 + w3 / far) / cells;
  return mix(mix(texture(image, a), texture(image, vec2(b.x, a.y)), far.x),
             mix(texture(image, vec2(a.x, b.y)), texture(image, b), far.x), far.y);
}

vec3 shadeWater(vec2 coord, vec2 land) {
  vec3 surfaceSample = sampleBicubic(surface, coord).rgb;
  float crest = surfaceSample.r - rest;
  vec2 slope = (surfaceSample.gb - 128.0 / 255.0) * STEEPNESS;
  slope /= 1.0 + 0.5 * length(slope);
  vec3 normal = normalize(vec3(-slope, 1));

  vec2 bed = texture(seabed, coord + slope * REFRACTION / cells).rg;
  float shoal = smoothstep(0.0, 0.7, sqrt(land.g));
  float depth = bed.g * (1.0 - shoal);

  // Depth and wave height both offset the palette index, so the colors match those of the canvas renderer.
  float level = rest + 0.2 - 0.46 * depth + 1.5 * crest / (1.0 + (crest > 0.0 ? 2.8 : 1.6) * abs(crest));
  vec3 color = mix(texture(palette, vec2(level, 0.5)).rgb, SHALLOWS, 0.55 * shoal);
  // Water absorbs red first, so the sand color is visible only in shallow water.
  color += 0.27 * (1.0 - depth) * (1.0 - depth) * sand * vec3(1.0, 0.45, 0.0) * (1.0 - color.r);
  color *= 1.0 + (bed.r - 0.5) * mix(1.05, 0.6, depth);

  vec2 sunward = SUN.xy * SUN_SHIFT * (0.3 + depth) / cells;
  float lens = texture(surface, coord + 0.4 * slope * REFRACTION / cells + sunward).a - 128.0 / 255.0;
  color *= 1.0 + 0.55 * min(lens, 0.0);
  color += CAUSTIC * (1.0 - color) * bed.r * (1.0 - exp(-3.0 * max(lens, 0.0)));
  color *= 1.0 - 0.22 * smoothstep(0.1, 0.9, texture(coast, coord + 0.9 * sunward).r);

  float facing = dot(normal, SUN) - SUN.z;
  color *= 1.0 + 0.3 * facing;
  color = mix(color, SKY, 0.45 * smoothstep(0.0, 0.3, facing) * (1.0 - normal.z * normal.z * 0.7));
  float glint = pow(max(dot(normal, normalize(SUN + vec3(0, 0, 1))), 0.0), 160.0);
  color += 0.6 * glint * vec3(1.0, 0.97, 0.88);

  float foam = smoothstep(0.08, SHORE, land.r) * (0.4 + 3.0 * abs(crest));
  return mix(color, vec3(0.96, 1.0, 0.98), min(foam, 0.9));
}

vec3 shadeIsland(vec2 coord, vec2 land) {
  vec3 ground = texture(seabed, coord).rgb - 0.5;
  float dry = smoothstep(SHORE, 0.8, land.r);
  vec3 color = sand * mix(vec3(0.8, 0.79, 0.72), vec3(1.04), dry);

  float leafLight = ground.b + 0.5 - texture(seabed, coord + 1.1 * SUN.xy / cells).b;
  vec3 leaves = mix(FOLIAGE, SUNLIT_FOLIAGE, clamp(0.25 + 2.0 * leafLight, 0.0, 1.0)) * (0.85 + 0.6 * ground.b);
  float foliageCover = land.g + 0.22 * ground.b;
  color *= (1.0 + 0.2 * ground.r) * (1.0 - 0.25 * smoothstep(0.74, 0.86, foliageCover));
  color = mix(color, leaves, smoothstep(0.84, 0.87, foliageCover));

  float towardsSun = texture(coast, coord + 1.5 * SUN.xy / cells).g;
  return color * (1.0 + 0.9 * (land.g - towardsSun));
}

void main() {
  vec2 coord = cropCorner + cropSize * vec2(uv.x, 1.0 - uv.y);
  vec2 land = sampleBicubic(coast, coord).rg;
  // Not fwidth(), whose result depends on the alignment of 2x2 pixel quads, which differs between a wall's screens.
  vec2 pixel = abs(vec2(dFdx(coord.x), dFdy(coord.y))) * cells;
  float edge = 0.4 * max(pixel.x, pixel.y);
  float landCoverage = smoothstep(SHORE - edge, SHORE + edge, land.r);
  vec3 color = shadeWater(coord, land);
  if (landCoverage > 0.0) color = mix(color, shadeIsland(coord, land), landCoverage);
  result = vec4(color, 1);
}`;
