package io.weft.nm.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.Future;
import io.weft.api.Durations;
import io.weft.nm.launch.LaunchFailure;
import io.weft.nm.users.Account;
import io.weft.protocol.alerts.AlertSender;
import io.weft.protocol.alerts.Post;
import io.weft.protocol.alerts.PostResult;
import java.io.IOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.jspecify.annotations.Nullable;

/**
 * Posts alerts, with no more rights than their owners' containers have. It follows no redirect, and
 * reads only the head of a reply. Each try has a thread of its own, so a receiver that hangs holds
 * up no other.
 */
public final class WebhookClient implements AlertSender {
  private static final int MAX_THREADS = 256;
  private static final int MAX_REPLY_BYTES = 64 << 10;

  /** Finds the account of a user's containers. An empty result means this process's own. */
  public interface AccountLookup {
    Future<Optional<Account>> of(String user);
  }

  private final ThreadPoolExecutor threads =
      new ThreadPoolExecutor(
          0,
          MAX_THREADS,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          BasicThreadFactory.builder().namingPattern("weft-webhook-%d").daemon(true).build());
  private final AccountLookup accounts;
  private final Proxies proxies;
  private final Connector connector;
  private final Duration timeout;

  public WebhookClient(AccountLookup accounts) {
    this(
        accounts,
        new Proxies(System.getenv()),
        new Connector(InetAddress::getAllByName, null),
        Post.TIMEOUT);
  }

  WebhookClient(AccountLookup accounts, Proxies proxies, Connector connector, Duration timeout) {
    this.accounts = accounts;
    this.proxies = proxies;
    this.connector = connector;
    this.timeout = timeout;
  }

  /** A client for a daemon that posts only the operators' alerts. */
  public static WebhookClient forOperators() {
    return new WebhookClient(user -> Future.failedFuture("only a node posts for a user"));
  }

  @Override
  public Future<PostResult> post(Post post) {
    String user = post.user();
    Exchange exchange = new Exchange(post);
    (user == null ? Future.succeededFuture(Optional.<Account>empty()) : accounts.of(user))
        .onComplete(
            account -> exchange.start(account.orElse(null)),
            cause ->
                exchange.result.complete(
                    PostResult.temporary("its node cannot look up its Unix user")));
    return Future.fromCompletionStage(
        exchange
            .result
            .completeOnTimeout(timedOut(), timeout.toMillis(), TimeUnit.MILLISECONDS)
            .whenComplete((result, never) -> exchange.closeSocket()));
  }

  private PostResult timedOut() {
    return PostResult.temporary("its receiver did not answer within " + Durations.format(timeout));
  }

  /** The exceptions' own messages name the host, which every user would then see. */
  private PostResult resultOf(IOException failure) {
    if (failure instanceof LaunchFailure) {
      // Another node may have a proxy that works.
      return PostResult.temporary(
          "its address is link-local, or the proxy on the way is set up wrongly or wants a password");
    } else if (failure instanceof SocketTimeoutException) {
      return PostResult.temporary("the connection to its receiver timed out");
    } else if (failure instanceof UnknownHostException) {
      return PostResult.temporary("its host is not known");
    } else if (failure instanceof SSLException) {
      return PostResult.temporary(
          "TLS failed; its certificate may be untrusted, expired or for another name");
    }
    return PostResult.temporary(
        failure instanceof ConnectException
            ? "no connection to its receiver could be made"
            : "the connection broke, or the reply was not HTTP");
  }

  private static PostResult resultOf(HttpReply reply) {
    String answer = "its receiver answered with HTTP " + reply.status();
    return switch (reply.status() / 100) {
      case 2 -> PostResult.DELIVERED;
      case 3 -> PostResult.permanent(answer + ", and redirects are not followed");
      default ->
          new PostResult(
              answer,
              reply.isWorthRetrying() || reply.status() == HttpURLConnection.HTTP_PROXY_AUTH
                  ? reply.retryAfter()
                  : null);
    };
  }

  /** One try. Once it has a result, its socket is closed, which frees a thread that still waits. */
  private final class Exchange {
    private final CompletableFuture<PostResult> result = new CompletableFuture<>();
    private final Post post;
    private volatile @Nullable Socket current;

    Exchange(Post post) {
      this.post = post;
    }

    void start(@Nullable Account account) {
      try {
        threads.execute(() -> result.complete(run(account)));
      } catch (RejectedExecutionException full) {
        result.complete(PostResult.temporary("too many alerts are being posted at once"));
      }
    }

    private PostResult run(@Nullable Account account) {
      try {
        URI url = URI.create(URI.create(post.url()).toASCIIString());
        Proxies.Route route = proxies.routeFor(account, Map.of(), url);
        // A name's second address gets its turn if the first is silent.
        int connectMillis = (int) timeout.toMillis() / 2;
        try (Socket socket =
            connector.connect(url, route, () -> newSocket(account), connectMillis)) {
          requireTime();
          return send(connector.secure(socket, url), url, route);
        }
      } catch (IOException failure) {
        return resultOf(failure);
      } catch (IllegalArgumentException quotesTheUrl) {
        return PostResult.permanent("its URL cannot be written in a request");
      }
    }

    private PostResult send(Socket socket, URI url, Proxies.Route route) throws IOException {
      byte[] body = post.body().getBytes(UTF_8);
      Map<String, String> headers = HttpSource.headersFor(url, route, url.getUserInfo());
      headers.put("Content-Type", "application/json");
      headers.put("Content-Length", Integer.toString(body.length));
      headers.put("Idempotency-Key", post.id());
      HttpReply.send(socket, "POST " + HttpSource.targetOf(url, route), headers, body);
      try (HttpReply reply =
          new HttpReply(
              BoundedInputStream.builder()
                  .setInputStream(socket.getInputStream())
                  .setMaxCount(MAX_REPLY_BYTES)
                  .get())) {
        return resultOf(reply);
      }
    }

    private Socket newSocket(@Nullable Account account) throws IOException {
      Socket socket = UserSocket.of(account);
      current = socket;
      requireTime();
      return socket;
    }

    private void requireTime() throws SocketTimeoutException {
      if (result.isDone()) {
        throw new SocketTimeoutException();
      }
    }

    void closeSocket() {
      IOUtils.closeQuietly(current);
    }
  }
}
