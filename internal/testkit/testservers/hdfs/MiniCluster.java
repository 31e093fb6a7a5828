import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs HDFS until its input ends. Usage: MiniCluster DIR single|ha DATANODES [NAME=VALUE...]
 *
 * <p>It prints the name nodes' ports on one line, and then answers each command with a line.
 */
public class MiniCluster {
  public static void main(String[] args) throws Exception {
    boolean ha = args[1].equals("ha");
    Configuration conf = new HdfsConfiguration();
    conf.setLong("dfs.blocksize", 4 << 20);
    conf.setInt("dfs.heartbeat.interval", 1);
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    for (int i = 3; i < args.length; i++) {
      String[] property = args[i].split("=", 2);
      conf.set(property[0], property[1]);
    }
    UserGroupInformation.setConfiguration(conf);
    MiniDFSCluster.Builder builder = new MiniDFSCluster.Builder(conf, new File(args[0]));
    builder.numDataNodes(Integer.parseInt(args[2]));
    if (ha) {
      builder.nnTopology(MiniDFSNNTopology.simpleHATopology());
    }
    MiniDFSCluster cluster = builder.build();
    if (ha) {
      cluster.transitionToActive(0);
    }
    DistributedFileSystem fs = cluster.getFileSystem(0);
    fs.setPermission(new Path("/"), new FsPermission((short) 0777));
    fs.mkdirs(new Path("/striped"));
    fs.setErasureCodingPolicy(new Path("/striped"), "RS-6-3-1024k");
    System.out.println(cluster.getNameNodePort(0) + (ha ? " " + cluster.getNameNodePort(1) : ""));

    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
    Map<String, FSDataOutputStream> open = new HashMap<>();
    for (String command; (command = commands.readLine()) != null; ) {
      String[] words = command.split(" ");
      switch (words[0]) {
        case "hflush": // PATH LINE COUNT
          if (!open.containsKey(words[1])) {
            open.put(words[1], fs.create(new Path(words[1])));
          }
          open.get(words[1]).writeBytes((words[2] + "\n").repeat(Integer.parseInt(words[3])));
          open.get(words[1]).hflush();
          break;
        case "close": // PATH
          open.remove(words[1]).close();
          break;
        case "stop-datanode":
          cluster.stopDataNode(0);
          break;
        case "stop-active":
          cluster.shutdownNameNode(0);
          break;
        case "promote-standby":
          cluster.transitionToActive(1);
          break;
        case "restart-datanode":
          cluster.restartDataNode(0, true);
          break;
        default:
          throw new IllegalArgumentException(command);
      }
      System.out.println("done");
    }
    Runtime.getRuntime().halt(0);
  }
}
