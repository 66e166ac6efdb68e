package io.weft.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.it.support.Api;
import io.weft.it.support.Eventually;
import io.weft.it.support.HandMadeCluster;
import io.weft.it.support.Traffic;
import io.weft.it.support.Weft;
import io.weft.it.verticles.Burst;
import io.weft.it.verticles.Echo;
import io.weft.it.verticles.Relay;
import io.weft.it.verticles.Worker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Verticles that get their routes on demand. The bus is large because of a service that wants 40
 * instances, one for each rack, and so runs only one.
 */
class LargeBusIT {
  @RegisterExtension final Weft weft = new Weft();

  @Test
  void messagesKeepTheirOrderAndARolloutFailsNoRequest() {
    Api api = weft.dev("--nodes", "2", "--cpus", "4");
    enlargeTheBus();
    weft.deploy("shop", Worker.class, "--bus shop --conf {\"tag\":1}").exitsWith(0);
    weft.deploy("sender", Burst.class, "--bus shop").exitsWith(0);
    weft.deploy("counter", Burst.class, "--bus shop --conf {\"counts\":\"numbers\"}").exitsWith(0);

    assertThat(api.request("sender", "burst", "numbers")).isEqualTo("20000");
    assertThat(weft.start("bus", "request", "shop", "nobody", "").finish().err())
        .contains("no verticle consumes 'nobody'");

    Traffic traffic = Traffic.start(weft, api);
    weft.deploy("shop", Worker.class, "--bus shop --conf {\"tag\":2}").exitsWith(0);
    traffic.awaitReplies("tag", List.of("1", "2"));
    weft.start("bus", "listen", "counter", "work", "-n", "1").exitsWith(0);
    traffic.assertNoneFailed();
  }

  @Test
  @Tag("faults")
  void aRouteInUseOutlivesTheResourceManagerAndAFirstUseWaitsForTheNext() {
    HandMadeCluster cluster = new HandMadeCluster(weft, "nodeTimeout: 60s");
    Api api = cluster.api();
    cluster.startNode("a", "cpus: 4").awaitReady();
    enlargeTheBus();
    weft.deploy("shop", Worker.class, "--bus shop").exitsWith(0);
    weft.deploy("relay", Relay.class, "--bus shop --port http").exitsWith(0);
    Eventually.holds(() -> assertThat(api.ready("crowd")).hasSize(1));
    int port = api.ready("relay").get(0).at("/ports/http").asInt();
    assertThat(relay(port, "type").join()).isEqualTo("String");

    cluster.stopManager();
    CompletableFuture<String> first = relay(port, "echo");
    assertThat(relay(port, "type").join()).isEqualTo("String");
    Eventually.lasts(Duration.ofMillis(500), () -> assertThat(first).isNotDone());
    cluster.startManager();

    assertThat(first.join()).isEqualTo("hello");
  }

  private void enlargeTheBus() {
    weft.deploy("crowd", Echo.class, "--bus shop --instances 40 --spread one-per-rack --detach")
        .exitsWith(0);
  }

  private static CompletableFuture<String> relay(int port, String address) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + address)).build();
    return HttpClient.newHttpClient()
        .sendAsync(request, HttpResponse.BodyHandlers.ofString())
        .thenApply(HttpResponse::body);
  }
}
