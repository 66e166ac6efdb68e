package io.weft.web.routes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.weft.api.Refusal;
import io.weft.protocol.Digests;
import io.weft.web.auth.OriginCheck;
import io.weft.web.http.Exchange;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Serves the pages' static files. They hold nothing about the cluster, and so need no token. */
public final class PageRoutes {
  /** The pages' paths. Each gets the same document, which shows the view that its URL names. */
  public static final String VIEWS = "/(map|queues|apps(/[^/]+)?|nodes(/[^/]+)?|events|submit)?";

  public static final String FILES = "/ui/(?<file>([a-z]+/)?[a-z-]+\\.(js|css|svg))";

  private static final String WEBJARS = "/META-INF/resources/webjars/";
  private static final Map<String, String> LIBRARIES =
      Map.of(
          "lib/preact.js", WEBJARS + "preact/10.26.9/dist/preact.module.js",
          "lib/hooks.js", WEBJARS + "preact/10.26.9/hooks/dist/hooks.module.js",
          "lib/htm.js", "/META-INF/resources/_static/htm/3.1.1/dist/htm.module.js",
          "lib/uplot.js", WEBJARS + "uplot/1.6.30/dist/uPlot.esm.js",
          "lib/uplot.css", WEBJARS + "uplot/1.6.30/dist/uPlot.min.css");
  private static final Map<String, String> TYPES =
      Map.of(
          "html",
          "text/html",
          "js",
          "text/javascript",
          "css",
          "text/css",
          "svg",
          "image/svg+xml",
          "yaml",
          "application/yaml");

  private record File(Buffer content, String tag) {}

  /** The files read so far. Only files that exist are cached, so requests cannot fill the map. */
  private final Map<String, File> files = new ConcurrentHashMap<>();

  private final OriginCheck origins;

  public PageRoutes(OriginCheck origins) {
    this.origins = origins;
  }

  public Future<?> document(Exchange exchange) {
    return load(exchange, "index.html")
        .compose(
            file -> {
              exchange
                  .response()
                  .putHeader("Content-Security-Policy", policy(file.content().toString()))
                  .putHeader("Referrer-Policy", "no-referrer")
                  .putHeader("Cross-Origin-Opener-Policy", "same-origin");
              return send(exchange, "html", file);
            });
  }

  public Future<?> description(Exchange exchange) {
    return load(exchange, "openapi.yaml").compose(file -> send(exchange, "yaml", file));
  }

  public Future<?> file(Exchange exchange) {
    String name = exchange.path("file");
    return load(exchange, name)
        .compose(
            file -> {
              exchange
                  .response()
                  .putHeader(HttpHeaders.ETAG, file.tag())
                  .putHeader(HttpHeaders.CACHE_CONTROL, "no-cache");
              if (file.tag().equals(exchange.request().getHeader(HttpHeaders.IF_NONE_MATCH))) {
                exchange.discardBody();
                return exchange.response().setStatusCode(304).end();
              }
              return send(exchange, name.substring(name.lastIndexOf('.') + 1), file);
            });
  }

  /** The import map is the one script that has to be inline. */
  private String policy(String document) {
    String importMap =
        document.replaceFirst("(?s).*<script type=\"importmap\">(.*?)</script>.*", "$1");
    return String.join(
        "; ",
        "default-src 'none'",
        "script-src 'self' 'sha256-" + digest(importMap.getBytes(UTF_8)) + "'",
        "style-src 'self'",
        "img-src 'self'",
        "connect-src 'self' " + String.join(" ", origins.managers()),
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        "require-trusted-types-for 'script'");
  }

  private Future<File> load(Exchange exchange, String name) {
    File known = files.get(name);
    return known != null
        ? Future.succeededFuture(known)
        : exchange
            .vertx()
            .executeBlocking(() -> files.computeIfAbsent(name, PageRoutes::read), false);
  }

  private static File read(String name) {
    try (InputStream in =
        PageRoutes.class.getResourceAsStream(
            LIBRARIES.getOrDefault(name, "/io/weft/web/pages/" + name))) {
      if (in == null) {
        throw Refusal.notFound("the pages have no such file");
      }
      byte[] content = in.readAllBytes();
      return new File(Buffer.buffer(content), '"' + digest(content) + '"');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Future<Void> send(Exchange exchange, String extension, File file) {
    exchange.discardBody();
    return exchange
        .response()
        .putHeader(HttpHeaders.CONTENT_TYPE, TYPES.get(extension) + "; charset=utf-8")
        .end(file.content());
  }

  private static String digest(byte[] content) {
    return Base64.getEncoder().encodeToString(Digests.sha256().digest(content));
  }
}
