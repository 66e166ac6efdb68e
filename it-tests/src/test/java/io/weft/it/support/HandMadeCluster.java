package io.weft.it.support;

import java.util.UUID;

/** Daemons started one by one from their own files, as an operator would. */
public final class HandMadeCluster {
  private final String name = "test-" + UUID.randomUUID().toString().substring(0, 8);
  private final int memberPort = Ports.free();
  private final Weft weft;
  private final Api api;
  private Running manager;

  /** Starts the ResourceManager with these further settings, and points the user at it. */
  public HandMadeCluster(Weft weft, String settings) {
    this.weft = weft;
    weft.write(
        "rm.yaml",
        """
        cluster: %s
        dataDir: rm
        network: {httpPort: %d, busPort: 0, memberPort: %d}
        %s
        """
            .formatted(name, Ports.free(), memberPort, settings));
    manager = weft.start("start", "rm", "--config", "rm.yaml");
    api = weft.apiOf(manager, "rm");
    weft.write("home/client.yaml", "url: " + api.url() + "\ntokenFile: ../rm/admin.token\n");
  }

  /** Kills the ResourceManager, and starts it again. */
  public void restartManager() {
    Processes.crash(manager.process().pid());
    startManager();
  }

  /** Stops the ResourceManager with SIGTERM, and waits for its end. */
  public void stopManager() {
    manager.signal("TERM").finish();
  }

  public void startManager() {
    manager = weft.start("start", "rm", "--config", "rm.yaml");
    manager.awaitReady();
  }

  public long managerPid() {
    return manager.process().pid();
  }

  public String name() {
    return name;
  }

  public Api api() {
    return api;
  }

  public Running startNode(String id, String settings) {
    return startNode(id, "rm/cluster.key", settings);
  }

  public Running startNode(String id, String keyFile, String settings) {
    weft.write(
        id + ".yaml",
        """
        cluster: %s
        id: %s
        dataDir: %s
        keyFile: %s
        resourceManagers: ["127.0.0.1:%d"]
        %s
        """
            .formatted(
                name,
                id,
                id,
                keyFile,
                memberPort,
                settings.contains("users:") ? settings : Weft.AS_TESTER + settings));
    weft.stopContainersAfterwards(weft.path(id));
    return weft.start("start", "nm", "--config", id + ".yaml");
  }
}
