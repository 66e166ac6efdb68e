package io.weft.nm.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.node.NodeService;
import io.weft.cluster.host.Network;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.ClusterKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeServicesTest implements NodeService {
  private final List<String> calls = new ArrayList<>();

  @Test
  void aServiceIsNotifiedAgainOfAnAppThatWasStoredInVersion1(@TempDir Path folder)
      throws IOException {
    try (NodeStore store = NodeStore.open(folder, false)) {
      Path stored =
          Files.writeString(
              folder.resolve("apps/app-7"),
              "{\"version\":1,\"user\":\"ann\",\"services\":[\"own\"]}");
      NodeServices services = new NodeServices(store.folder(), List.of(this));

      services.start(
          new NodeServiceContext(
              "node", Network.ANY_LOOPBACK_PORTS, new ClusterKey(new byte[32]), Map.of(), null));
      services.appOver(new AppId(7));

      assertThat(calls).containsExactly("app-7 of ann", "the end of app-7");
      assertThat(stored).doesNotExist();
    }
  }

  @Override
  public String name() {
    return "own";
  }

  @Override
  public void appStarted(AppId app, String user) {
    calls.add(app + " of " + user);
  }

  @Override
  public void appEnded(AppId app) {
    calls.add("the end of " + app);
  }
}
