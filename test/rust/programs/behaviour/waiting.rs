//! Waiting for the tasks of our TypeScript server.

use super::*;

/// It confirms, or else refuses to answer.
struct User(bool);

impl ClientHandler for User {
    fn get_info(&self) -> InitializeRequestParams {
        let capabilities: ClientCapabilities =
            serde_json::from_value(json!({ "elicitation": { "form": {} } })).unwrap();
        InitializeRequestParams::new(capabilities, Default::default())
    }

    async fn create_elicitation(
        &self,
        _: ElicitRequestParams,
        _: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let answer = json!({ "action": "accept", "content": { "confirm": true, "name": "Ada" } });
        self.0
            .then(|| serde_json::from_value(answer).unwrap())
            .ok_or(ErrorData::internal_error("Nobody is there", None))
    }
}

/// Connects to the TypeScript server of examples/tasks.
async fn connect_to_tasks(user: User) -> Waiter {
    let connector = Connector::new(user).with(tasks::declare(Default::default()));
    Waiter::new(
        &connector
            .connect_http(&std::env::var("TASKS_URL").unwrap())
            .await
            .unwrap(),
    )
}

async fn call(waiter: &Waiter, name: &str, arguments: Value) -> Result<CallToolResult, TaskError> {
    let arguments = serde_json::from_value(arguments).unwrap();
    waiter
        .call_tool(CallToolRequestParams {
            arguments,
            ..CallToolRequestParams::new(name)
        })
        .await
}

#[tokio::test]
async fn a_call_waits_for_its_task_and_answers_its_questions() {
    let waiter = connect_to_tasks(User(true)).await;
    for (name, arguments, text) in [
        ("greet", json!({ "name": "Ada" }), "Hello, Ada!"),
        ("slow_compute", json!({ "seconds": 1 }), "Finished work."),
        ("multi_input", json!({}), "Ada said yes."),
        ("test_tool_with_task", json!({}), "Hello, Ada!"),
    ] {
        assert_eq!(
            json!(call(&waiter, name, arguments).await.unwrap())["content"][0]["text"],
            text
        );
    }
}

#[tokio::test]
async fn a_task_without_a_result_says_why() {
    let waiter = connect_to_tasks(User(false)).await;
    let failed = call(&waiter, "protocol_error_job", json!({})).await;
    assert!(
        matches!(failed, Err(TaskError::Failed { error, .. }) if error.message == "The job broke down.")
    );
    assert!(matches!(
        call(&waiter, "multi_input", json!({})).await,
        Err(TaskError::Unanswered { .. })
    ));
    assert!(matches!(
        waiter.resume("unknown").await,
        Err(TaskError::Expired { .. })
    ));
}

#[tokio::test]
async fn dropping_a_call_cancels_its_task() {
    let (sender, mut ids) = mpsc::unbounded_channel();
    let waiter = connect_to_tasks(User(true))
        .await
        .on_status(move |task| _ = sender.send(task.task_id.clone()));
    let id = tokio::select! {
        ended = call(&waiter, "slow_compute", json!({ "seconds": 600 })) => panic!("{ended:?}"),
        id = ids.recv() => id.unwrap(),
    };
    assert!(matches!(
        waiter.resume(&id).await,
        Err(TaskError::Cancelled { .. })
    ));
}

/// Gives a URL that leads to the server while the switch is on. Switching it off breaks each connection.
async fn relay_to_tasks(is_on: tokio::sync::watch::Receiver<bool>) -> String {
    let url = std::env::var("TASKS_URL").unwrap();
    let far = url.split('/').nth(2).unwrap().to_owned();
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = url.replace(&far, &listener.local_addr().unwrap().to_string());
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let mut far = tokio::net::TcpStream::connect(&far).await.unwrap();
            let mut is_on = is_on.clone();
            tokio::spawn(async move {
                tokio::select! {
                    biased;
                    _ = is_on.wait_for(|is_on| !is_on) => {}
                    _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                }
            });
        }
    });
    url
}

#[tokio::test]
async fn a_wait_rides_out_an_outage_and_can_be_resumed_after_a_longer_one() {
    let (switch, is_on) = tokio::sync::watch::channel(true);
    let connector = Connector::new(User(true)).with(tasks::declare(Default::default()));
    let session = connector
        .connect_http(&relay_to_tasks(is_on).await)
        .await
        .unwrap();
    let breaker = switch.clone();
    let waiter = Waiter::new(&session).on_status(move |_| _ = breaker.send_replace(false));

    let hasty = waiter.retry_for(Duration::from_millis(300));
    let ended = call(&hasty, "slow_compute", json!({ "seconds": 1 })).await;
    let Err(TaskError::Unreachable { task_id, .. }) = ended else {
        panic!("{ended:?}");
    };

    let come_back = async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        switch.send_replace(true);
    };
    let patient = Waiter::new(&session);
    let (result, ()) = tokio::join!(patient.resume(&task_id), come_back);
    assert_eq!(
        json!(result.unwrap())["content"][0]["text"],
        "Finished work."
    );
}
