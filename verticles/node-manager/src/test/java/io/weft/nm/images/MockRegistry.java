package io.weft.nm.images;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import io.weft.api.Image;
import io.weft.nm.HostNeeds;
import io.weft.protocol.Codec;
import io.weft.protocol.Digests;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A registry on loopback with the one repository {@code app}, which can be told to misbehave. */
public final class MockRegistry implements AutoCloseable {
  public static final String PASSWORD = "p@ss wörd:/+";

  private static final String OCI = "application/vnd.oci.image.";
  private static final String DOCKER = "application/vnd.docker.";
  private static final String LOGIN =
      "Basic " + Base64.getEncoder().encodeToString(("ann:" + PASSWORD).getBytes(UTF_8));

  public enum Login {
    NONE,
    BASIC,
    TOKEN
  }

  enum Format {
    OCI_GZIP,
    OCI_ZSTD,
    DOCKER_V2
  }

  public record Call(String line, @Nullable String authorization, int clientPort) {}

  public final List<Call> calls = new CopyOnWriteArrayList<>();
  public volatile Login login = Login.NONE;
  public volatile int token;

  /** By digest or tag. */
  final Map<String, byte[]> contents = new ConcurrentHashMap<>();

  private final Map<String, Handler<HttpServerRequest>> faults = new ConcurrentHashMap<>();
  private final String address;
  private final HttpServer server;

  public MockRegistry(Vertx vertx, String address) {
    this.address = address;
    this.server = vertx.createHttpServer().requestHandler(this::handle).listen(0, address).await();
  }

  /** Skips the test on a host that cannot pull. In CI, nothing may be skipped. */
  public static void assumeTools() {
    Optional<String> missing = ImageTools.missing();
    if (missing.isEmpty()) {
      try {
        Jail.withHost(null)
            .run(() -> {}, List.of("/bin/true"))
            .outputOr(PullFailure.Kind.NODE_FAULT, "");
      } catch (IOException e) {
        missing = Optional.of("bubblewrap does not work: " + e.getMessage());
      }
    }
    HostNeeds.that(missing.isEmpty(), "the tools for images: " + missing.orElse(""));
  }

  public Image image(String suffix) {
    return Image.of(host() + "/app" + suffix);
  }

  String host() {
    return address + ":" + server.actualPort();
  }

  /** Stores an image under the tag {@code latest}, and returns its digest. */
  public String push(Layer... layers) {
    return push(Format.OCI_GZIP, Manifest.PLATFORM, Map.of(), layers);
  }

  String push(Format format, String platform, Map<String, ?> config, Layer... layers) {
    List<String> diffIds = Stream.of(layers).map(layer -> digestOf(layer.tar())).toList();
    Map<String, Object> image = new TreeMap<>(platformOf(platform));
    image.put("config", config);
    image.put("rootfs", Map.of("type", "layers", "diff_ids", diffIds));
    boolean docker = format == Format.DOCKER_V2;
    return tag(
        docker ? DOCKER + "distribution.manifest.v2+json" : OCI + "manifest.v1+json",
        Map.of(
            "config",
            store(
                docker ? DOCKER + "container.image.v1+json" : OCI + "config.v1+json",
                Codec.encode(image)),
            "layers",
            Stream.of(layers).map(layer -> store(format, layer)).toList()));
  }

  /** Stores an index of an image for each platform, whose file {@code platform} names it. */
  String pushIndex(String... platforms) {
    List<Object> manifests = new ArrayList<>();
    for (String platform : platforms) {
      String digest =
          push(Format.OCI_GZIP, platform, Map.of(), new Layer().file("platform", platform));
      Map<String, Object> entry = store(OCI + "manifest.v1+json", contents.get(digest));
      entry.put("platform", platformOf(platform));
      manifests.add(entry);
    }
    return tag(OCI + "index.v1+json", Map.of("manifests", manifests));
  }

  /** Answers the requests whose line begins like this, such as {@code GET /v2/app/blobs}. */
  public void on(String lineStart, Handler<HttpServerRequest> fault) {
    faults.put(lineStart, fault);
  }

  public void mend() {
    faults.clear();
  }

  public long count(String lineStart) {
    return calls.stream().filter(call -> call.line().startsWith(lineStart)).count();
  }

  public static String lineFor(Layer layer) {
    return "GET /v2/app/blobs/" + digestOf(layer.gzip());
  }

  public void serve(HttpServerRequest request) {
    byte[] content = contents.get(request.path().replaceFirst(".*/", ""));
    if (content == null) {
      refuse(request, 404, "MANIFEST_UNKNOWN", "manifest unknown");
      return;
    }
    if (request.path().contains("/manifests/")) {
      request
          .response()
          .putHeader("Content-Type", new JsonObject(Buffer.buffer(content)).getString("mediaType"))
          .putHeader("Docker-Content-Digest", digestOf(content));
    }
    request.response().end(Buffer.buffer(content));
  }

  static void refuse(HttpServerRequest request, int status, String code, String message) {
    request
        .response()
        .setStatusCode(status)
        .putHeader("Content-Type", "application/json")
        .putHeader("Retry-After", "0")
        .end(JsonObject.of("errors", List.of(Map.of("code", code, "message", message))).encode());
  }

  static String digestOf(byte[] content) {
    return "sha256:" + HexFormat.of().formatHex(Digests.sha256().digest(content));
  }

  @Override
  public void close() {
    server.close().await();
  }

  private void handle(HttpServerRequest request) {
    String line = request.method() + " " + request.path();
    String given = request.getHeader("Authorization");
    calls.add(new Call(line, given, request.remoteAddress().port()));
    boolean forToken = line.equals("GET /token");
    String needed = login == Login.BASIC || forToken ? LOGIN : "Bearer t" + token;
    if (login != Login.NONE && !needed.equals(given)) {
      String bearer = "Bearer realm=\"http://" + host() + "/token\",service=\"mock\"";
      request
          .response()
          .putHeader("WWW-Authenticate", login == Login.BASIC ? "Basic realm=\"mock\"" : bearer);
      refuse(request, 401, "UNAUTHORIZED", "authentication required");
    } else if (forToken || line.equals("GET /v2/")) {
      request.response().end(JsonObject.of("token", "t" + token).encode());
    } else {
      faults.entrySet().stream()
          .filter(fault -> line.startsWith(fault.getKey()))
          .map(Map.Entry::getValue)
          .findAny()
          .orElse(this::serve)
          .handle(request);
    }
  }

  private String tag(String type, Map<String, Object> fields) {
    Map<String, Object> manifest = new TreeMap<>(fields);
    manifest.putAll(Map.of("schemaVersion", 2, "mediaType", type));
    byte[] content = Codec.encode(manifest);
    contents.put("latest", content);
    return (String) store(type, content).get("digest");
  }

  private Map<String, Object> store(Format format, Layer layer) {
    return switch (format) {
      case OCI_GZIP -> store(OCI + "layer.v1.tar+gzip", layer.gzip());
      case OCI_ZSTD -> store(OCI + "layer.v1.tar+zstd", layer.zstd());
      case DOCKER_V2 -> store(DOCKER + "image.rootfs.diff.tar.gzip", layer.gzip());
    };
  }

  private Map<String, Object> store(String type, byte[] content) {
    contents.put(digestOf(content), content);
    return new TreeMap<>(
        Map.of("mediaType", type, "digest", digestOf(content), "size", content.length));
  }

  private static Map<String, String> platformOf(String name) {
    String[] parts = name.split("/", 2);
    return Map.of("os", parts[0], "architecture", parts[1]);
  }
}
