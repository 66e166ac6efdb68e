package io.weft.nm.services;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.weft.api.AppId;
import io.weft.api.Exit;
import io.weft.api.node.LocalContainer;
import io.weft.api.node.NodeService;
import io.weft.api.node.NodeServiceHost;
import io.weft.cluster.bus.ControlBus;
import io.weft.cluster.host.Disk;
import io.weft.cluster.host.FileOwners;
import io.weft.protocol.ClusterKey;
import io.weft.protocol.archive.Unpacker;
import io.weft.protocol.archive.Zips;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The built-in node service {@code share}. It keeps one folder of each container that asks for the
 * service, and serves that folder to the app's other containers until the app ends.
 */
public final class ShareService implements NodeService {
  public static final String PATH = "/share/";

  private static final int MAX_LISTED = 100_000;
  private static final String NAME = "share";
  private static final Pattern REQUEST =
      Pattern.compile(PATH + "(app-\\d{1,18})/(c-[\\d-]{3,37}(?:/.*)?)");

  private final ControlBus bus;
  private final Path authorityFile;
  private final Supplier<String> nodeUrl;
  private Path folder = Path.of("");

  /** {@code authorityFile} is a place that containers can read. */
  public ShareService(ControlBus bus, Path authorityFile, Supplier<String> nodeUrl) {
    this.bus = bus;
    this.authorityFile = authorityFile;
    this.nodeUrl = nodeUrl;
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void start(NodeServiceHost host) throws IOException {
    folder = host.folder();
    if (bus.tls().isOn()) {
      FileOwners.permit(
          Files.writeString(authorityFile, bus.tls().authority().orElseThrow()), "rw-r--r--");
    }
  }

  @Override
  public Map<String, String> containerStarting(LocalContainer container, String payload)
      throws IOException {
    // A shipped folder may hold links.
    new Unpacker(container.workDir())
        .folder(container.workDir().relativize(sharedBy(container, payload)).toString());
    Map<String, String> variables = new TreeMap<>();
    variables.put("WEFT_SHARE_URL", nodeUrl.get() + PATH + container.app() + "/" + container.id());
    variables.put(
        "WEFT_SHARE_TOKEN",
        bus.key().signText(ClusterKey.Purpose.SHARED_FILES, container.app().toString()));
    bus.tls()
        .authority()
        .ifPresent(pem -> variables.put("WEFT_SHARE_CA", authorityFile.toString()));
    return variables;
  }

  @Override
  public void containerEnded(LocalContainer container, String payload, Exit exit)
      throws IOException {
    Path shared = sharedBy(container, payload);
    if (Files.isDirectory(shared) && shared.toRealPath().equals(shared)) {
      Path kept = Disk.createPrivateFolder(folder.resolve(container.app().toString()));
      Files.move(shared, kept.resolve(container.id().toString()));
    }
  }

  /** A container that only reads leaves an empty folder. */
  @Override
  public boolean keepsData(AppId app) throws IOException {
    Path kept = folder.resolve(app.toString());
    if (Files.notExists(kept)) {
      return false;
    }
    try (Stream<Path> paths =
        Files.find(kept, 2, (path, about) -> kept.relativize(path).getNameCount() == 2)) {
      return paths.findAny().isPresent();
    }
  }

  @Override
  public void appEnded(AppId app) throws IOException {
    Disk.deleteTree(folder.resolve(app.toString()));
  }

  /** Whether the request has the token of the app whose folder it names. */
  public boolean admits(HttpServerRequest request) {
    Matcher wanted = REQUEST.matcher(request.path());
    String token =
        requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "")
            .replaceFirst("(?i)^Bearer ", "");
    return wanted.matches()
        && bus.key().verifiesText(ClusterKey.Purpose.SHARED_FILES, wanted.group(1), token);
  }

  /** Answers with a file, or with a folder's names on a line each. */
  public void serve(HttpServerRequest request) {
    Matcher wanted = REQUEST.matcher(request.path());
    HttpServerResponse response = request.response();
    if (!wanted.matches() || !admits(request)) {
      response.setStatusCode(401).end("this needs the WEFT_SHARE_TOKEN of the same app\n");
      return;
    }
    response.putHeader(HttpHeaders.CONTENT_TYPE, "application/octet-stream");
    bus.vertx()
        .executeBlocking(() -> find(wanted.group(1), wanted.group(2)), false)
        .compose(
            found ->
                found.names() == null
                    ? response.sendFile(found.path().toString())
                    : response.end(found.names()))
        .onFailure(
            cause -> {
              if (response.headWritten()) {
                request.connection().close();
              } else if (cause instanceof IOException && !(cause instanceof FileSystemException)) {
                response
                    .setStatusCode(409)
                    .end("this cannot be served: " + cause.getMessage() + "\n");
              } else {
                response.setStatusCode(404).end("no container that has ended here has left this\n");
              }
            });
  }

  /** A file or folder to serve. {@code names} is a folder's listing, and null for a file. */
  private record Found(Path path, @Nullable String names) {}

  private Found find(String app, String encoded) throws IOException {
    Path top = folder.resolve(app);
    Path path = top.resolve(URI.create(encoded).getPath()).normalize();
    if (!path.startsWith(top) || !path.toRealPath().equals(path)) {
      throw new NoSuchFileException(encoded);
    }
    return new Found(path, Files.isRegularFile(path) ? null : namesIn(path));
  }

  private static String namesIn(Path folder) throws IOException {
    // Opening a pipe would never return.
    if (!Files.isDirectory(folder)) {
      throw new NoSuchFileException(folder.toString());
    }
    List<Path> entries = Disk.list(folder, MAX_LISTED + 1);
    if (entries.size() > MAX_LISTED) {
      throw new IOException("the folder has more than " + MAX_LISTED + " names");
    }
    StringBuilder names = new StringBuilder();
    for (Path entry : entries) {
      String name = Zips.textOf(folder.relativize(entry));
      if (name.contains("\n")) {
        throw new IOException("the name '" + name + "' holds a newline");
      }
      names.append(name).append('\n');
    }
    return names.toString();
  }

  private static Path sharedBy(LocalContainer container, String payload) throws IOException {
    Path shared = container.workDir().resolve(payload.isBlank() ? NAME : payload).normalize();
    if (!shared.startsWith(container.workDir()) || shared.equals(container.workDir())) {
      throw new IOException("'" + payload + "' is no folder inside the working directory");
    }
    return shared;
  }
}
