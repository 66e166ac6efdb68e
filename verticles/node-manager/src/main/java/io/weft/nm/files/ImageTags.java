package io.weft.nm.files;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.weft.api.Image;
import io.weft.api.ImageReference;
import io.weft.nm.images.ImagePuller;
import io.weft.nm.images.Registries;
import io.weft.protocol.Grant;
import io.weft.protocol.Pin;
import java.net.InetAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the digest that an image's tag has for one job, or for one version of a service. The first
 * node to ask the registry pins the answer in the journal. Use it on the node's context.
 */
final class ImageTags {
  private static final String SHA256 = "sha256:";
  private static final int MAX_REMEMBERED = 1024;
  private static final int MAX_CLIENTS = 32;
  private static final Duration KEEP_ALIVE = Duration.ofMinutes(1);
  private static final Path HOST_SETTINGS = Path.of("/etc/containers");

  /** The least recently used comes first, here and in {@link #clients}. */
  private final Map<String, Future<String>> digests = new LinkedHashMap<>(16, 0.75f, true);

  private final Map<List<Object>, KeptClient> clients = new LinkedHashMap<>(16, 0.75f, true);
  private final Connector connector = new Connector(InetAddress::getAllByName, null);
  private final Vertx vertx;
  private final PerUserWorkers workers;
  private final Proxies proxies;
  private final ImagePuller puller;
  private final Downloads downloads;

  private record KeptClient(RegistryClient client, long idleTimer) {}

  ImageTags(Vertx vertx, Proxies proxies, ImagePuller puller, Downloads downloads) {
    this.vertx = vertx;
    this.workers = new PerUserWorkers(vertx, "weft-tags", 4);
    this.proxies = proxies;
    this.puller = puller;
    this.downloads = downloads;
  }

  /** The containers of one group of tasks, or of one version of a service, share one lookup. */
  Future<String> digestOf(Localizer.Request request, ImagePuller.Request lookup) {
    String source = Pin.sourceOf(requireNonNull(lookup.image().reference()));
    // Two services of one version may have different pins.
    String service = request.grant().work() instanceof Grant.Command work ? work.task().name() : "";
    String key = Downloads.scopeOf(request) + service + " " + source;
    return SharedFailure.await(
        request,
        () -> {
          Future<String> known = digests.get(key);
          return known != null
              ? known
              : remember(key, SharedFailure.begunBy(request, pin(request, source, lookup)));
        });
  }

  /** Closes the connections that are kept. */
  void close() {
    List.copyOf(clients.keySet()).forEach(this::drop);
  }

  private Future<String> remember(String key, Future<String> lookup) {
    digests.put(key, lookup);
    if (digests.size() > MAX_REMEMBERED) {
      digests.remove(digests.keySet().iterator().next());
    }
    // This listener comes first, so a waiter that tries again finds the failure gone.
    return lookup.onFailure(cause -> digests.remove(key, lookup));
  }

  private Future<String> pin(Localizer.Request request, String source, ImagePuller.Request lookup) {
    return downloads
        .requestPin(request, source, null)
        .compose(
            known ->
                known.isPresent()
                    ? Future.succeededFuture(known)
                    : askRegistry(request, lookup)
                        .map(digest -> new Pin(digest.substring(SHA256.length()), false))
                        .compose(found -> downloads.requestPin(request, source, found)))
        .map(pin -> SHA256 + pin.orElseThrow().sha256());
  }

  private Future<String> askRegistry(Localizer.Request request, ImagePuller.Request lookup) {
    RegistryClient client = clientFor(request, lookup.image());
    Sources.Request asker =
        new Sources.Request(
            "", request.user(), request.account(), request.launch().env(), request.wanted());
    return workers.call(
        request.user(),
        () -> {
          Optional<String> quick =
              Registries.haveRules(HOST_SETTINGS)
                  ? Optional.empty()
                  : client.digestOf(lookup.image(), asker);
          return quick.isPresent() ? quick.get() : puller.resolve(lookup);
        });
  }

  private RegistryClient clientFor(Localizer.Request request, Image image) {
    ImageReference reference = requireNonNull(image.reference());
    List<Object> key =
        Arrays.asList(
            request.user(),
            request.account(),
            reference.registry(),
            reference.repository(),
            image.user(),
            image.password());
    KeptClient kept = clients.get(key);
    if (kept != null) {
      vertx.cancelTimer(kept.idleTimer());
    } else if (clients.size() == MAX_CLIENTS) {
      drop(clients.keySet().iterator().next());
    }
    RegistryClient client = kept == null ? new RegistryClient(proxies, connector) : kept.client();
    clients.put(
        key, new KeptClient(client, vertx.setTimer(KEEP_ALIVE.toMillis(), due -> drop(key))));
    return client;
  }

  private void drop(List<Object> key) {
    KeptClient kept = requireNonNull(clients.remove(key));
    vertx.cancelTimer(kept.idleTimer());
    workers.run("", kept.client()::close);
  }
}
