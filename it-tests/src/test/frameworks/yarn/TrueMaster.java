import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.client.api.AMRMClient;
import org.apache.hadoop.yarn.client.api.NMClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;

/** The least that a master can do to run one container of {@code true}. */
public final class TrueMaster {
  static final Resource SIZE = Resource.newInstance(256, 1);

  public static void main(String[] args) {
    Program.runAndExit(() -> run(new YarnConfiguration()));
  }

  static void run(Configuration conf) throws Exception {
    try (AMRMClient<AMRMClient.ContainerRequest> manager = AMRMClient.createAMRMClient();
        NMClient nodes = NMClient.createNMClient()) {
      manager.init(conf);
      manager.start();
      manager.registerApplicationMaster("127.0.0.1", 0, "");
      nodes.init(conf);
      nodes.cleanupRunningContainersOnStop(false);
      nodes.start();
      var ask = new AMRMClient.ContainerRequest(SIZE, null, null, Priority.newInstance(0));
      manager.addContainerRequest(ask);
      List<ContainerStatus> ended = new ArrayList<>();
      Program.await(
          () -> {
            var answer = manager.allocate(0);
            for (Container granted : answer.getAllocatedContainers()) {
              manager.removeContainerRequest(ask);
              nodes.startContainer(granted, launch("true"));
            }
            return ended.addAll(answer.getCompletedContainersStatuses());
          });
      manager.unregisterApplicationMaster(
          ended.get(0).getExitStatus() == 0
              ? FinalApplicationStatus.SUCCEEDED
              : FinalApplicationStatus.FAILED,
          ended.toString(),
          "");
    }
  }

  static ContainerLaunchContext launch(String command) {
    return ContainerLaunchContext.newInstance(
        Map.of(), Map.of(), List.of(command), Map.of(), null, Map.of());
  }
}
