package io.weft.it.images;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Eventually;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Sends a port one request after another. Each is a POST, which no client or proxy repeats. */
final class Visitor implements AutoCloseable {
  private static final long PAUSE_MILLIS = 10;

  private final HttpClient client =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
  private final Set<String> replies = new CopyOnWriteArraySet<>();
  private volatile String last = "";

  Visitor(int port) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port))
            .timeout(Eventually.PATIENCE)
            .POST(HttpRequest.BodyPublishers.ofString("hello"))
            .build();
    thread.scheduleWithFixedDelay(() -> visit(request), 0, PAUSE_MILLIS, TimeUnit.MILLISECONDS);
  }

  /** Each body that has come, and a description of each failure. */
  Set<String> replies() {
    return replies;
  }

  void awaitReply(String body) {
    Eventually.holds(() -> assertThat(last).isEqualTo(body));
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private void visit(HttpRequest request) {
    last =
        client
            .sendAsync(request, HttpResponse.BodyHandlers.ofString())
            .thenApply(reply -> (reply.statusCode() == 200 ? "" : reply + ": ") + reply.body())
            .exceptionally(Throwable::toString)
            .join();
    replies.add(last);
  }
}
