use crate::runtime::Right;
use crate::runtime::sandbox::Sandbox;
use crate::wit::external::{Consultation, Host};
use crate::wit::models::{Error, Request};

type Outcome<T> = wasmtime::Result<Result<T, Error>>;

impl Host for Sandbox {
    async fn servers(&mut self) -> Outcome<Vec<String>> {
        let names = self.runtime.externals.0.iter().map(|server| server.name.clone());
        Ok(self.check(Right::External).map(|()| names.collect()).map_err(Error::Denied))
    }

    async fn consult(&mut self, request: Request, result_bytes: u32) -> Outcome<Consultation> {
        let consultation = async {
            self.check(Right::External).map_err(Error::Denied)?;
            let (model, untrusted) =
                (self.server(&request.connection)?, self.untrusted_folders().await);
            let activity = &self.caller.activity;
            let consulting = self.runtime.externals.consult(
                &model,
                &request,
                result_bytes as usize,
                &untrusted,
                activity,
            );
            let consultation = activity.wait_for(consulting).await?;
            for call in consultation.calls.iter().filter(|call| !call.server.is_empty()) {
                self.gate
                    .audit
                    .entry()
                    .hosts
                    .add(&format!("external {}: {}", call.server, call.tool));
            }
            Ok(consultation)
        };
        Ok(consultation.await)
    }
}
