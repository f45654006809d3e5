//! `toolpen:plugin/external`.
//!
//! It shares its errors with `models`, so the bindings want both on one type. Its own state is a part
//! of that interface's.

use std::sync::Arc;

use super::models::{self, ChatOptions, Result, to_request};
use super::wit::external as wit;
use super::{CallContext, View, WorkspaceAccess};
use crate::capabilities::external::{Consultation, ExternalCall, ExternalServers};
use crate::runtime::RightKind;
use crate::runtime::audit::Audit;

pub struct State {
    servers: Arc<ExternalServers>,
    access: Arc<WorkspaceAccess>,
    audit: Arc<Audit>,
}

impl State {
    pub(super) fn new(call: &CallContext) -> Self {
        Self {
            servers: call.runtime.capabilities.external.clone(),
            access: call.access.clone(),
            audit: call.audit.clone(),
        }
    }
}

impl wit::Host for View<'_, models::State> {
    async fn servers(&mut self) -> Result<Vec<String>> {
        self.state.rights.check(RightKind::External)?;
        Ok(self.state.external.servers.iter().map(|server| server.name().into()).collect())
    }

    async fn consult(
        &mut self,
        request: wit::Request,
        result_bytes: u32,
    ) -> Result<wit::Consultation> {
        let models::State { external, rights, activity, .. } = &*self.state;
        rights.check(RightKind::External)?;
        let model = self.state.server(&request.connection)?;
        let request = to_request(request, ChatOptions::default());
        let untrusted = external.access.untrusted_folders().await;
        let consulting =
            external.servers.consult(&model, &request, result_bytes as usize, &untrusted, activity);
        let consultation = activity.wait_for(consulting).await?;
        for call in consultation.calls.iter().filter(|call| !call.server.is_empty()) {
            external.audit.note_host(&format!("external {}: {}", call.server, call.tool));
        }
        Ok(consultation.into())
    }
}

convert_record!(ExternalCall => wit::Call { server, tool, arguments, outcome });
convert_record!(Consultation => wit::Consultation { warnings } lists { calls });
