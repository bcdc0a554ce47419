"""The GLSL that both renderers run."""

HEAD = "#version 300 es\nprecision highp float;\n"

MESH = f"""{HEAD}
uniform mat4 clip_from_view, view_from_model;
in vec3 position, normal;
in vec2 uv;
out vec3 p, n;
out vec2 t;
void main() {{
    vec4 at = view_from_model * vec4(position, 1.0);
    p = at.xyz;
    n = mat3(view_from_model) * normal;
    t = uv;
    gl_Position = clip_from_view * at;
}}"""
INSTANCED = MESH.replace("in vec2 uv;", "in vec2 uv; in vec4 place;").replace(
    "vec4(position, 1.0)", "vec4(position * place.w + place.xyz, 1.0)"
)
DOTS = f"""{HEAD}
uniform mat4 clip_from_view, view_from_model;
in vec3 position, normal;
out vec3 n;
void main() {{
    n = normal;
    gl_PointSize = 2.0;
    gl_Position = clip_from_view * (view_from_model * vec4(position, 1.0));
}}"""
TINTED = f"{HEAD}in vec3 n; out vec4 color; void main() {{ color = vec4(n * 0.5 + 0.5, 1.0); }}"


def _fragment(body: str, functions: str = "") -> str:
    return f"""{HEAD}
uniform vec4 tint;
uniform vec3 light;
uniform float shininess;
uniform sampler2D image;
in vec3 p, n;
in vec2 t;
out vec4 color;
vec3 blinn_phong(vec3 base) {{
    vec3 normal = normalize(n), halfway = normalize(light - normalize(p));
    float highlight = pow(max(dot(normal, halfway), 0.0), shininess);
    return base * (0.15 + 0.8 * max(dot(normal, light), 0.0)) + 0.3 * highlight;
}}
{functions}
void main() {{ {body} }}"""


BLINN_PHONG = _fragment("color = vec4(blinn_phong(tint.rgb), tint.a);")
LAMBERT = _fragment("color = vec4(tint.rgb * (0.2 + max(dot(normalize(n), light), 0.0)), 1.0);")
NORMALS = _fragment("color = vec4(normalize(n) * 0.5 + 0.5, 1.0);")
TEXTURED = _fragment("color = vec4(blinn_phong(texture(image, t).rgb), 1.0);")
PICTURE = _fragment("color = vec4(texture(image, t).rgb, 1.0);")
VEIL = _fragment("color = vec4(tint.rgb * vec3(t, 1.0), tint.a);")
STRIPED = _fragment(
    "if (fract(p.y * 8.0) < 0.3) discard; color = vec4(blinn_phong(tint.rgb), 0.6);"
)
LEAVES = _fragment("vec4 c = texture(image, t); if (c.a < 0.5) discard; color = vec4(c.rgb, 1.0);")
PBR = _fragment(
    """
    vec4 map = texture(image, t);
    vec3 normal = normalize(n), view = -normalize(p), sum = 0.05 * map.rgb;
    sum += brdf(normal, view, light, map.rgb, 0.3 + 0.5 * map.a, tint.a);
    sum += brdf(normal, view, light.zxy, map.rgb, 0.3 + 0.5 * map.a, tint.a);
    vec3 lamp = normalize(vec3(-2.0, 1.0, 0.0) - p);
    sum += brdf(normal, view, lamp, map.rgb, 0.3 + 0.5 * map.a, tint.a);
    color = vec4(pow(sum / (1.0 + sum), vec3(1.0 / 2.2)), 1.0);
    """,
    """
    vec3 brdf(vec3 n, vec3 v, vec3 l, vec3 base, float roughness, float metal) {
        vec3 h = normalize(l + v);
        float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 1e-3), nh = max(dot(n, h), 0.0);
        float a2 = roughness * roughness * roughness * roughness, d = nh * nh * (a2 - 1.0) + 1.0;
        vec2 spread = sqrt(vec2(nv * nv, nl * nl) * (1.0 - a2) + a2);
        float seen = 0.5 / (nl * spread.x + nv * spread.y);
        vec3 f = mix(mix(vec3(0.04), base, metal), vec3(1.0), pow(1.0 - max(dot(v, h), 0.0), 5.0));
        return ((1.0 - f) * (1.0 - metal) * base + f * a2 / (d * d) * seen) * nl;
    }""",
)
MARCHED = _fragment(
    """
    vec3 from = vec3(0.0, 0.6, 3.0);
    vec3 ray = normalize(vec3((t - 0.5) * vec2(1.6, 0.9) - vec2(0.0, 0.15), -1.0));
    float reach = 0.0;
    for (int i = 0; i < 80; i++) {
        float d = scene(from + ray * reach);
        if (d < 0.001 || reach > 20.0) break;
        reach += d;
    }
    if (reach > 20.0) { color = vec4(0.5, 0.7, 0.9, 1.0); return; }
    vec3 at = from + ray * reach;
    vec2 e = vec2(0.01, 0.0);
    vec3 around = vec3(scene(at + e.xyy), scene(at + e.yxy), scene(at + e.yyx));
    vec3 lit = tint.rgb * (0.6 + 0.4 * dot(normalize(around - scene(at)), light));
    color = vec4(mix(lit, vec3(0.5, 0.7, 0.9), reach / 20.0), 1.0);
    """,
    """
    float scene(vec3 q) {
        float ball = length(q) - 0.6 + 0.03 * sin(8.0 * q.x) * sin(8.0 * q.y);
        float ring = length(vec2(length(q.xz) - 1.1, q.y)) - 0.15;
        return min(min(ball, ring), q.y + 0.7);
    }""",
)
