// The steps. They stand in for real work, and print what they do.
import { heartbeat, sleep } from "@temporalio/activity";

export async function renderScene(title: string, scene: number) {
  heartbeat();
  await sleep(1000);
  console.log(`Rendered scene ${scene} of ${title}`);
  return `scene-${scene}.mp4`;
}

export async function publish(taskId: string, files: string[]) {
  await sleep(200);
  console.log(`Published ${files.join(", ")}`);
  return `https://videos.example.com/${taskId}`;
}
